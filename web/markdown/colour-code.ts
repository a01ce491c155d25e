/**
 * Colours each code block as it nears the screen; the grammars load only then. Colouring replaces text nodes, which
 * `onRedraw` hears of. Returns how to stop.
 */
export function colourCode(root: HTMLElement, onRedraw?: () => void): () => void {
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
      onRedraw?.()
    },
    { rootMargin: '600px' },
  )
  // Colouring would wipe out the marks of a comparison.
  const blocks = root.querySelectorAll('pre[data-language]:not([data-language=mermaid], [data-change=edited])')
  for (const pre of blocks) observer.observe(pre)
  return () => observer.disconnect()
}
