import { messageOf } from '../../protocol/errors.ts'
import { create, inScroller } from '../markdown/render.ts'
import type { Drawing } from './frame.ts'

const timeoutMs = 20_000

let frame: Promise<HTMLIFrameElement> | undefined
let queue: Promise<unknown> = Promise.resolve()

/** Puts the picture in `figure`, above its source; or says why there is none, and shows the source. */
export function drawDiagram(figure: HTMLElement, source: string): void {
  queue = queue.then(async () => {
    if (!figure.isConnected) return
    const drawing = await draw(source).catch((error): Drawing => ({ error: messageOf(error) }))
    if ('error' in drawing) {
      const [cause] = String(drawing.error).slice(0, 300).split('\n')
      figure.prepend(create('p', { className: 'notice warn', textContent: `This diagram cannot be drawn. ${cause}` }))
      figure.querySelector('details')?.toggleAttribute('open', true)
      return
    }
    // As an image, an SVG runs no script and loads nothing.
    const src = `data:image/svg+xml,${encodeURIComponent(drawing.svg)}`
    const { width, height, legibleWidth } = drawing
    const picture = create('img', { src, width, height, alt: 'Diagram; its source follows' })
    picture.style.setProperty('--legible-width', `${legibleWidth}px`)
    figure.prepend(inScroller(picture))
  })
}

async function draw(source: string): Promise<Drawing> {
  frame ??= openFrame()
  const opened = await frame
  const { port1, port2 } = new MessageChannel()
  return new Promise<Drawing>((resolve) => {
    const timer = setTimeout(() => {
      opened.remove()
      frame = undefined
      resolve({ error: 'It took too long.' })
    }, timeoutMs)
    port1.onmessage = ({ data }) => {
      clearTimeout(timer)
      resolve(data)
    }
    // A sandboxed frame has no origin to name.
    opened.contentWindow?.postMessage(source, '*', [port2])
  }).finally(() => port1.close())
}

function openFrame(): Promise<HTMLIFrameElement> {
  const src = `../diagram?origin=${encodeURIComponent(location.origin)}`
  const element = create('iframe', { src, hidden: true, title: 'Diagram renderer' })
  // Without "allow-same-origin" the frame cannot read this page, its address or its storage.
  element.sandbox.add('allow-scripts')
  document.body.append(element)
  return new Promise((resolve) => element.addEventListener('load', () => resolve(element)))
}
