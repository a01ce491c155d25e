// Runs in the sandboxed frame: takes a diagram's source and answers with its SVG.
import mermaid from 'mermaid'

/** A picture that would have to shrink below its `legibleWidth` scrolls sideways instead. */
export type Drawing = { svg: string; width: number; height: number; legibleWidth: number } | { error: string }

// By default a Gantt chart is far wider than the Plan's column and has small labels, which shrinking makes illegible.
const gantt = { useWidth: 700, fontSize: 13, sectionFontSize: 13, barHeight: 24, leftPadding: 110, rightPadding: 40 }
mermaid.initialize({ startOnLoad: false, securityLevel: 'strict', theme: 'neutral', gantt })

addEventListener('message', async ({ data, ports: [port] }) => {
  const drawing = await mermaid.render('diagram', String(data)).then(
    ({ svg, width, height, diagramType }): Drawing => {
      return { svg, width, height, legibleWidth: diagramType === 'gantt' ? width : width * 0.6 }
    },
    (error): Drawing => ({ error: String(error?.message) }),
  )
  port?.postMessage(drawing)
})
