// What is on screen lives in the query string, so that every view can be linked to, reloaded and gone back to.
import type { ComponentChildren, VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'

/** A parameter without a value is removed. */
export type QueryChanges = Record<string, string | undefined>

export function param(name: string): string | undefined {
  return new URLSearchParams(location.search).get(name) || undefined
}

/** Returns the parameter if it is one of the choices, and otherwise the first choice. */
export function chosen<T extends string>(name: string, choices: Record<T, unknown>): T {
  const keys = Object.keys(choices) as T[]
  return keys.find((key) => key === param(name)) ?? (keys[0] as T)
}

export function addressWith(changes: QueryChanges): string {
  const query = new URLSearchParams(location.search)
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value)
    else query.delete(name)
  }
  return location.pathname + (String(query) && `?${query}`)
}

/** Changes the address. This also drops the fragment, and with it any token. */
export function go(changes: QueryChanges, how: 'pushState' | 'replaceState' = 'pushState'): void {
  history[how](null, '', addressWith(changes))
  dispatchEvent(new PopStateEvent('popstate'))
}

/** Renders the caller again whenever the address changes. */
export function useAddress(): void {
  const [, setAddress] = useState(location.href)
  useEffect(() => {
    const update = (): void => setAddress(location.href)
    update()
    addEventListener('popstate', update)
    return () => removeEventListener('popstate', update)
  }, [])
}

interface LinkProps {
  to: QueryChanges
  class?: string
  isCurrent?: boolean
  /** Set this for a link that changes what the whole page is about. */
  toTop?: boolean
  children: ComponentChildren
}

export function Link({ to, class: className, isCurrent, toTop, children }: LinkProps): VNode {
  const follow = (event: MouseEvent): void => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return
    event.preventDefault()
    go(to)
    if (toTop) scrollTo(0, 0)
  }
  return (
    <a href={addressWith(to)} class={className} aria-current={isCurrent ? 'true' : undefined} onClick={follow}>
      {children}
    </a>
  )
}

interface SwitchProps {
  label: string
  name: string
  /** The label of each value. The first value is the default. */
  choices: Record<string, string>
  /** Other parameters that change along with this one. */
  also?: QueryChanges
}

/** A row of links that sets one parameter. */
export function Switch({ label, name, choices, also }: SwitchProps): VNode {
  return (
    <nav class="switch" aria-label={label}>
      {Object.entries(choices).map(([value, text], index) => (
        <Link
          key={value}
          to={{ ...also, [name]: index ? value : undefined }}
          isCurrent={value === chosen(name, choices)}
        >
          {text}
        </Link>
      ))}
    </nav>
  )
}
