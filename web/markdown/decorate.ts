import { create } from './render.ts'

/**
 * Draws the diagrams, and colours each code block as it nears the screen; their code loads only then. Colouring
 * replaces text nodes, which `onRedraw` hears of. Returns how to stop.
 */
export function decorate(root: HTMLElement, sourceOf: (pre: HTMLElement) => string, onRedraw: () => void): () => void {
  const observer = new IntersectionObserver(
    async (entries) => {
      const near = entries.filter(({ isIntersecting }) => isIntersecting).map(({ target }) => target as HTMLElement)
      // Uncoloured code is still readable.
      const loaded = near.length > 0 && (await import('./highlight.ts').catch(() => undefined))
      if (!loaded) return
      for (const pre of near) {
        observer.unobserve(pre)
        if (!getSelection()?.containsNode(pre, true)) loaded.highlight(pre)
      }
      onRedraw()
    },
    { rootMargin: '600px' },
  )
  for (const pre of root.querySelectorAll<HTMLElement>('pre[data-language][data-block]')) {
    if (pre.dataset.language === 'mermaid') addDiagram(pre, sourceOf(pre))
    else if (pre.dataset.change !== 'edited') observer.observe(pre)
  }
  return () => observer.disconnect()
}

function addDiagram(pre: HTMLElement, source: string): void {
  const [figure, details] = [create('figure'), create('details', { open: pre.dataset.change !== undefined })]
  pre.replaceWith(figure)
  details.append(create('summary', { textContent: 'Diagram source' }), pre)
  figure.append(details)
  import('./diagram.ts').then(
    ({ drawDiagram }) => drawDiagram(figure, source),
    () => details.toggleAttribute('open', true),
  )
}
