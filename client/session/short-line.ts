/** The start of a text, on one line. */
export function shortLine(text: string, maxLength = 160): string {
  const start = text.trimStart().slice(0, 4 * maxLength)
  const characters = [...start.replace(/\s+/g, ' ').trim()]
  return characters.length > maxLength ? `${characters.slice(0, maxLength).join('')}…` : characters.join('')
}
