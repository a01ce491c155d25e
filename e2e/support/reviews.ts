// Builds the parts of a review for unit tests.
import { decryptComment } from '../../protocol/review/comment.ts'
import { composeComment } from '../../protocol/review/compose.ts'
import { parseDocument } from '../../protocol/review/document.ts'

/** The span of the nth occurrence of a phrase, from 0, in a document's text. */
export function spanOf({ text }, phrase, nth = 0) {
  let start = text.indexOf(phrase)
  for (let skipped = 0; skipped < nth && start >= 0; skipped++) start = text.indexOf(phrase, start + 1)
  if (start < 0) throw new Error(`The document does not hold "${phrase}" ${nth + 1} times`)
  return { start, end: start + phrase.length }
}

/** Markdown in which «guillemets» mark a span of the rendered text. */
export function marked(source) {
  const { text } = parseDocument(source)
  const span = text.includes('«') ? { start: text.indexOf('«'), end: text.indexOf('»') - 1 } : undefined
  return { document: parseDocument(source.replace(/[«»]/g, '')), span }
}

export function written(subject, { by = 'Ada', text = 'Why?', latestRevision = 1 } = {}) {
  return composeComment(subject, { displayName: by, text, latestRevision, now: new Date(0) })
}

/** A reply as version 0.1 stored it, with the words that it answers. */
export function quotingReply({ id, payload: { displayName, body, originalText } }, text, by = 'Ben') {
  return {
    schemaVersion: 1,
    type: 'global_comment',
    displayName: by,
    createdAt: new Date(0).toISOString(),
    originalText,
    anchor: null,
    replyTo: id,
    parent: { displayName, excerpt: body },
    body: `Reply to comment ${id}, where ${displayName} wrote: "${body}"\n\n${text}`,
  }
}

let clock = 0

/** A payload as a reader gets it after JSON and a server. Each is a millisecond newer than the last. */
export function received(payload, fields) {
  const createdAt = new Date(++clock).toISOString()
  const comment = { id: `comment-${clock}`, revision: 1, resolved: false, createdAt, ...fields }
  return decryptComment({ decrypt: async () => JSON.parse(JSON.stringify(payload)) }, comment)
}
