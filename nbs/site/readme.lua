-- README.md is made from nbs/index.ipynb but read in the repository's root, where the pages are notebooks under nbs/.
if not quarto.doc.is_format("gfm") then
  return {}
end

local function from_root(target)
  return (target:match("^%a+:") or target:match("^#")) and target or "nbs/" .. target
end

return {
  {
    Link = function(link)
      if link.target:match("%.html") then -- a page that only the built site has
        return link.content
      end
      link.target = from_root(link.target)
      return link
    end,
    Image = function(image)
      image.src = from_root(image.src)
      return image
    end,
  },
}
