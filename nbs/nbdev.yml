project:
  output-dir: _docs

website:
  title: "memnet_nb"
  site-url: "/"
  description: "Memory networks that answer questions and pick replies, and show every hop"
  repo-branch: main
  repo-url: ""

format-links:
  - html
  - format: commonmark
    text: Markdown
