// What this browser remembers. Storage can be switched off or full, and a page must work without it.

const prefix = 'planhouse:'

export function recall(key: string): string | undefined {
  try {
    return localStorage.getItem(prefix + key) ?? undefined
  } catch {
    return undefined
  }
}

export function recallKeys(start: string): string[] {
  try {
    return Object.keys(localStorage).flatMap((key) => (key.startsWith(prefix + start) ? key.slice(prefix.length) : []))
  } catch {
    return []
  }
}

/** Without a value, forgets the key. False if the browser would not keep it. */
export function remember(key: string, value?: string): boolean {
  try {
    if (value === undefined) localStorage.removeItem(prefix + key)
    else localStorage.setItem(prefix + key, value)
    return true
  } catch {
    return false
  }
}
