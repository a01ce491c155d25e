// Runs in the sandboxed frame: takes a diagram's source and answers with its SVG.
import mermaid from 'mermaid'

export type Drawing = { svg: string; width: number; height: number } | { error: string }

mermaid.initialize({ startOnLoad: false, securityLevel: 'strict', theme: 'neutral' })

addEventListener('message', async ({ data, ports: [port] }) => {
  const drawing = await mermaid.render('diagram', String(data)).then(
    ({ svg, width, height }): Drawing => ({ svg, width, height }),
    (error): Drawing => ({ error: String(error?.message) }),
  )
  port?.postMessage(drawing)
})
