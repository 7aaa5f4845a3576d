project:
  type: website
  output-dir: _docs

website:
  title: memnet_nb
  page-navigation: true
  search:
    location: sidebar
  sidebar:
    style: docked
    collapse-level: 2
    contents:
      - text: Overview
        href: index.ipynb
      - section: Tutorials
        contents: tutorials/*.ipynb
      - knowing.ipynb
      - default_model.ipynb
      - results.ipynb
      - formats.ipynb
      - command_line.ipynb
      - api/index.qmd
      - section: The source, explained
        contents:
          - section: Data
            contents: api/data/*.ipynb
          - section: Core
            contents: [api/core/memory.ipynb, api/core/stores.ipynb, api/core/vectors.ipynb, api/core/network.ipynb, api/core/lookup.ipynb, api/core/settings.ipynb, api/core/recipes.ipynb]
          - section: The slots family
            contents: [api/slots/encoder.ipynb, api/slots/meaning.ipynb, api/slots/hop.ipynb, api/slots/answers.ipynb, api/slots/recipe.ipynb]
          - section: The chains family
            contents: [api/chains/recipe.ipynb, api/chains/graph.ipynb, api/chains/naming.ipynb, api/chains/prose.ipynb, api/chains/phrasebook.ipynb, api/chains/linking.ipynb, api/chains/walk.ipynb, api/chains/search.ipynb, api/chains/explanations.ipynb, api/chains/nesting.ipynb, api/chains/meanings.ipynb, api/chains/encoder.ipynb, api/chains/hop.ipynb, api/chains/loader.ipynb, api/chains/answers.ipynb, api/chains/newcomers.ipynb, api/chains/indexing.ipynb, api/chains/network.ipynb]
          - section: The text family
            contents: api/text/*.ipynb
          - section: The classic family
            contents: api/classic/*.ipynb
          - section: Model
            contents: api/model/*.ipynb
          - section: Training
            contents: api/training/*.ipynb
          - section: Views
            contents: api/views/*.ipynb
          - section: Widgets
            contents: api/widgets/*.ipynb
          - section: Command line
            contents: api/cli/*.ipynb
          - section: Helpers
            contents: api/*.ipynb
          - section: Development
            contents: api/dev/*.ipynb

format:
  html:
    theme:
      light: [cosmo, site/theme.scss]
      dark: [cosmo, site/theme.scss, site/dark.scss]
    respect-user-color-scheme: true
    highlight-style: a11y
    html-math-method: mathml  # needs no script from the internet
    toc: true
    grid:
      sidebar-width: 270px
      body-width: 940px
      margin-width: 200px
    include-in-header:
      text: <link rel="icon" href="data:,">

tbl-colwidths: false
filters: [site/readme.lua]
