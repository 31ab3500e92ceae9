// One patient's report. report.py supplies the content.
#let report = json(bytes(sys.inputs.content))
#let fonts-missing = json(bytes(sys.inputs.fonts-missing))

#let (ink, muted, line-colour) = (rgb("1a212b"), rgb("5b6675"), rgb("d8dde5"))
#let (accent, alert, caution) = (rgb("1565c0"), rgb("b8400a"), rgb("7d5c00"))
#let title = if report.patient == "" { "Patient not known" } else { "Patient " + report.patient }
#let small(body) = text(7.5pt, muted, body)

#set document(title: "EyeDx report: " + title)
#set text(9pt, ink, font: ("Noto Sans", "Segoe UI", "Helvetica Neue", "Liberation Sans", "DejaVu Sans"))
#set block(spacing: 2.5mm)
#set page(
  "a4",
  margin: (x: 15mm, top: 16mm, bottom: 20mm),
  header: context if here().page() > 1 { small(title) },
  footer: context small[#report.disclaimer #h(1fr) Page #counter(page).display("1 of 1", both: true)],
)

#let answer(case) = {
  text(if case.abnormal { alert } else { ink }, weight: "bold", case.answer)
  if case.uncertain { text(caution)[ (uncertain)] }
}

#let verdict(case) = if case.decision == none {
  text(caution)[Not reviewed]
} else {
  strong(case.decision.verdict)
}

// Rounding must not make a probability look like a certainty.
#let percent(p) = if p < 0.01 { "<1%" } else if p > 0.99 { ">99%" } else [#calc.round(p * 100)%]

#let bar(label) = block(spacing: 2.6mm, {
  set text(7.5pt, weight: if label.predicted { "bold" } else { "regular" })
  grid(columns: (1fr, auto), label.name, percent(label.probability))
  block(above: 0.9mm, width: 100%, height: 1.1mm, fill: line-colour, {
    place(rect(width: label.probability * 100%, height: 100%, fill: if label.predicted { ink } else { accent }))
    if label.threshold != none {
      place(dx: label.threshold * 100%, dy: -0.4mm, rect(width: 0.35mm, height: 1.9mm, fill: alert))
    }
  })
})

#let picture(each) = block(breakable: false, {
  image(bytes(each.jpeg), width: 100%, alt: each.caption)
  block(above: 1.5mm, small(each.caption))
})

#let section(case) = block(breakable: false, above: 6mm, {
  block(width: 100%, inset: (bottom: 2mm), stroke: (bottom: 0.5pt + line-colour))[
    #text(12pt, weight: "bold", case.eye) #h(3mm) #small(case.files)
  ]
  [#answer(case) #h(1fr) #if case.model != "" { small[Model: #case.model] }]
  for remark in (case.reason, case.remark) { if remark != "" { block(remark) } }
  grid(
    columns: (1fr, 54mm),
    gutter: 5mm,
    grid(columns: (1fr, 1fr), gutter: 2mm, ..case.pictures.map(picture)),
    case.labels.map(bar).join(),
  )
})

// Apart from its section, so that a long note can run on to the next page.
#let decision(case) = block(width: 100%, inset: 2.5mm, radius: 1mm, fill: rgb("f3f5f8"), {
  verdict(case)
  if case.decision != none {
    h(3mm) + small(case.decision.signature)
    if case.decision.note != "" { block(case.decision.note) }
  }
})

#text(accent, weight: "bold")[EyeDx report] #h(1fr) #small(report.made)
#block(above: 4mm, below: 5mm, text(18pt, weight: "bold", title))
#if fonts-missing {
  block(text(caution)[
    Characters for which this computer has no font are given by their Unicode numbers, in brackets.
    Install a font for their script and export again to see them.
  ])
}

#table(
  columns: (auto, 1fr, 1fr),
  inset: (left: 0mm, right: 6mm, y: 1.8mm),
  stroke: (_, row) => (bottom: 0.5pt + line-colour),
  table.header(small[Eye], small[Model's answer], small[Reviewer's decision]),
  ..report.cases.map(case => (case.eye, answer(case), verdict(case))).flatten(),
)

#for case in report.cases {
  block(sticky: true, above: 6mm, section(case))
  decision(case)
}

#if report.cases.any(case => case.labels != ()) {
  block(above: 4mm, small[
    Bars are the model's probabilities; a tick marks the threshold at which a finding is reported.
    A heat map shows where the model found evidence, and is not an outline of a lesion.
  ])
}
