// Typesets the Markdown tree that src/report/export/document.ts prepares. The tree arrives as JSON and its
// strings are only ever shown, so nothing in a document can run as Typst.
#let doc = json(bytes(sys.inputs.document))

#let accent = rgb("#17597a")
#let muted = rgb("#5d6570")
#let hairline = 0.5pt + rgb("#cfccc4")
#let wash = rgb("#f4f2ed")

// Libertinus comes with the compiler. For other scripts these are preferred, and then any installed font.
#let han = (ja: "JP", ko: "KR").at(doc.language, default: "SC")
#let fonts = (
  "Libertinus Serif", "Noto Serif", "Noto Naskh Arabic", "Noto Serif CJK " + han, "Noto Sans CJK " + han, "DejaVu Sans",
)

#set document(title: if doc.title != none { doc.plainTitle })
#set text(font: fonts, size: 11pt, lang: doc.language, dir: if doc.rtl { rtl } else { ltr }, hyphenate: false)
#set par(leading: 0.68em, spacing: 1.25em)
#set list(indent: 0.4em, spacing: 0.8em)
#set enum(indent: 0.4em, spacing: 0.8em)
#set page(
  paper: "a4",
  margin: (x: 2.5cm, top: 2.5cm, bottom: 2.7cm),
  footer: context {
    set text(size: 8.5pt, fill: muted)
    let name = doc.plainTitle.clusters()
    if here().page() > 1 { if name.len() > 60 { name.slice(0, 60).join() + "…" } else { doc.plainTitle } }
    h(1fr)
    box(text(dir: ltr, counter(page).display("1 / 1", both: true)))
  },
)
#set footnote.entry(separator: line(length: 25%, stroke: hairline), gap: 0.55em, clearance: 1.4em, indent: 0em)
#show footnote.entry: set text(size: 8.5pt)
#show footnote.entry: set par(leading: 0.5em, spacing: 0.5em)
#show footnote.entry: it => grid(
  columns: (1.9em, 1fr),
  link(it.note.location(), text(fill: accent, str(counter(footnote).at(it.note.location()).first()))),
  it.note.body,
)
#set super(typographic: false, size: 0.68em)
#show super: set text(fill: accent)
#show heading: set block(above: 1.7em, below: 0.9em)
#show heading: set text(size: 11.5pt)
#show heading.where(level: 1): set text(size: 15pt, fill: accent)
#show raw: set text(font: ("DejaVu Sans Mono", ..fonts))

// A long address or identifier may break anywhere rather than run off the page.
#show regex("[!-~]{36,}"): it => it.text.clusters().join(box())

#let fact(node, name) = node.at("data", default: (:)).at(name, default: none)
#let directed(node, body) = text(dir: if fact(node, "rtl") == true { rtl } else { ltr }, body)
#let full-width(node, body, ..style) = directed(node, block(width: 100%, ..style, body))

#let render(node, in-note: false) = {
  let kind = node.type
  let inside(parent) = parent.children.map(render).sum(default: [])
  let inner() = inside(node)

  if kind == "text" { [#node.value.replace("\n", " ")] }
  else if kind == "emphasis" { emph(inner()) }
  else if kind == "strong" { strong(inner()) }
  else if kind == "delete" { strike(inner()) }
  else if kind == "break" { linebreak() }
  else if kind == "inlineCode" { raw(node.value.replace("\n", " ")) }
  else if kind == "link" {
    let anchor = fact(node, "anchor")
    link(if anchor == none { node.url } else { label(anchor) }, text(fill: accent, inner()))
  } else if kind == "footnoteReference" {
    let (number, repeated, adjacent) = node.data.citation
    let name = label("note-" + str(number))
    if adjacent { super(",") }
    if repeated { footnote(name) } else {
      let (first, ..rest) = doc.notes.at(number - 1).children + ((type: "text", value: ""),)
      // The first paragraph runs on from the note's number.
      let opening = if first.type == "paragraph" { directed(first, inside(first)) } else { render(first) }
      [#footnote(opening + rest.map(render.with(in-note: true)).sum(default: []))#name]
    }
  } else if kind == "paragraph" {
    // A line in italics, such as a section's confidence, stays with the text that it introduces.
    let aside = node.children.len() == 1 and node.children.first().type == "emphasis"
    if aside { full-width(node, sticky: true, text(fill: muted, inner())) } else { directed(node, par(inner())) }
  } else if kind == "heading" {
    let anchor = fact(node, "anchor")
    if anchor == none { strong(inner()) } else {
      directed(node, [#heading(level: node.depth - 1, inner())#label(anchor)])
    }
  } else if kind == "list" {
    let items = node.children.map(inside)
    full-width(node, if node.ordered { enum(start: node.start, ..items) } else { list(..items) })
  } else if kind == "blockquote" {
    let side = if fact(node, "rtl") == true { "right" } else { "left" }
    full-width(node, stroke: ((side): 2pt + hairline.paint), inset: ((side): 1em, y: 0.3em), text(fill: muted, inner()))
  } else if kind == "code" {
    full-width(node, fill: wash, inset: 0.9em, radius: 3pt, raw(node.value, block: true, lang: node.lang))
  } else if kind == "table" {
    let columns = node.align.len()
    let cells(row) = range(columns).map(column => inside(row.children.at(column, default: (children: ()))))
    let (header, ..rows) = node.children
    set text(size: if columns > 8 { 7pt } else if in-note { 7.5pt } else if columns > 5 { 8.5pt } else { 10pt })
    // In a narrow column, a word that could not break would run over its neighbour.
    set text(hyphenate: columns > 5)
    show regex("[_/]"): it => it + box()
    let gap = if in-note { 0.5em } else { 1.4em }
    full-width(node, above: gap, below: gap, table(
      columns: columns,
      align: node.align.map(side => if side == none { start } else { (left: left, center: center, right: right).at(side) }),
      inset: (x: 0.6em, y: if in-note { 0.35em } else { 0.55em }),
      stroke: (_, row) => (bottom: hairline, top: if row == 1 { 0.7pt + accent }),
      fill: (_, row) => if row == 0 { wash },
      table.header(..cells(header).map(strong)),
      ..rows.map(cells).flatten(),
    ))
  } else if kind == "thematicBreak" { line(length: 100%, stroke: hairline) }
  else { panic("unknown Markdown node " + kind) }
}

#if doc.title != none {
  block(width: 100%, stroke: (bottom: 1.2pt + accent), inset: (bottom: 1.1em), below: 1.6em, {
    set par(leading: 0.5em)
    text(size: 23pt, weight: "bold", render(doc.title))
    if doc.byline != none { text(size: 10pt, block(above: 1.5em, render(doc.byline))) }
  })
}

// Built from plain titles, since Typst's own outline would repeat a heading's footnotes.
#if doc.contents.len() > 0 {
  block(width: 100%, stroke: (bottom: hairline), inset: (bottom: 1.4em), below: 1.8em, {
    set text(size: 10pt)
    for (text: name, depth, anchor) in doc.contents {
      let leader = box(width: 1fr, inset: (x: 0.4em), text(fill: muted, repeat(".", gap: 0.25em)))
      let entry = [#name#leader#box(context locate(label(anchor)).page())]
      block(spacing: 0.75em, link(label(anchor), h((depth - 2) * 1.2em) + entry))
    }
  })
}

#for node in doc.body { render(node) }
