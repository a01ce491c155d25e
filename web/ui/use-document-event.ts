import { useLayoutEffect, useRef } from 'preact/hooks'

/** Listens on the document for as long as the component is there, always with its latest handler. */
export function useDocumentEvent<Name extends keyof DocumentEventMap>(
  name: Name,
  handler: (event: DocumentEventMap[Name]) => void,
): void {
  const latest = useRef(handler)
  latest.current = handler
  useLayoutEffect(() => {
    const listener = (event: DocumentEventMap[Name]): void => latest.current(event)
    document.addEventListener(name, listener)
    return () => document.removeEventListener(name, listener)
  }, [name])
}
