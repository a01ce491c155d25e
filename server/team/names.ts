import type { Named } from '../../protocol/usage/report.ts'

/** Whether a user means this person, device or Project: by its id, or by its name in any letter case. */
export function isCalled({ id, name }: Named, text: string): boolean {
  const wanted = text.trim().normalize().toLowerCase()
  return wanted === id || wanted === name.toLowerCase()
}
