// Made-up secrets, put together at run time so that no scanner takes this file for a leak.
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'

export const exampleText = readFileSync(new URL('../fixtures/session-export.json', import.meta.url), 'utf8')
/** Those that the example comes with. */
export const exampleSecrets = ['example-not-a-secret', 'example-0002', 'example-0003']

/** Letters and digits that depend on the seed alone. */
export function noise(seed, length) {
  const bytes = createHash('shake256', { outputLength: length * 2 })
    .update(String(seed))
    .digest('base64')
  return `q7${bytes.replace(/\W/g, '')}`.slice(0, length)
}

const pem = (edge) => `-----${edge} RSA ${'PRIVATE'} KEY-----`
const base64url = (value) => Buffer.from(JSON.stringify(value)).toString('base64url')
const within = (length, wrap) => (seed) => ({ secret: noise(seed, length), text: wrap(noise(seed, length)) })
const key = (prefix, length) => (seed) => ({ secret: prefix + noise(seed, length), text: prefix + noise(seed, length) })

/** Each takes a seed, and gives a secret and a text that holds it. */
export const secretKinds = {
  bearer: within(24, (s) => `Authorization: Bearer ${s}`),
  basic: within(24, (s) => `curl -H 'authorization: Basic ${s}'`),
  cookie: within(24, (s) => `\nCookie: theme=dark; sid=${s}\n`),
  setCookie: within(24, (s) => `\nSet-Cookie: id=${s}; Path=/; HttpOnly\n`),
  variable: within(12, (s) => `export API_TOKEN=${s}`),
  json: within(10, (s) => `{"password": "${s}"}`),
  escapedJson: within(10, (s) => JSON.stringify(JSON.stringify({ client_secret: s }))),
  yaml: within(14, (s) => `\ndb:\n  password: ${s}\n`),
  flag: within(16, (s) => `deploy --api-key ${s} --now`),
  url: within(12, (s) => `postgres://app:${s}@db.example.com/x`),
  pem: within(64, (s) => `${pem('BEGIN')}\n${s}\nAb3=\n${pem('END')}`),
  jwt: within(43, (s) => `${base64url({ alg: 'HS256' })}.${base64url({ sub: '1' })}.${s}`),
  linkKey: within(43, (s) => `https://plans.example.com/p/1#key=${s}&role=reviewer`),
  linkCap: within(43, (s) => `https://plans.example.com/p/1#key=${noise('other', 43)}&cap=${s}&role=reviewer`),
  openai: key('sk-', 48),
  langfuse: key('sk-lf-', 36),
  github: key('ghp_', 36),
  githubFine: key('github_pat_', 82),
  slack: key('xoxb-', 40),
  npm: key('npm_', 36),
  linear: key('lin_api_', 40),
  aws: (seed) => ({ secret: `AKIA${noise(seed, 16).toUpperCase()}`, text: `AKIA${noise(seed, 16).toUpperCase()}` }),
  home: (seed) => ({ secret: noise(seed, 9), text: `/Users/${noise(seed, 9)}/Documents/shop` }),
}

/** The example, and a segment with every kind of entry that it lacks. */
export function fullExample() {
  const document = JSON.parse(exampleText)
  const message = (fields) => ({ type: 'message', message: fields })
  const custom = (name, data) => ({ type: 'custom', customType: `runwield.${name}`, data })
  const entries = [
    { type: 'session', version: 3, id: 'last', cwd: '/srv', parentSession: '/srv/earlier.jsonl' },
    ...[
      message({
        role: 'assistant',
        content: [
          { type: 'reasoning', text: 'An older block.' },
          { type: 'thinking', thinking: 'withheld-marker', redacted: true, thinkingSignature: 'signature-marker' },
          { type: 'text', text: 'Signed.', textSignature: 'signature-marker' },
          { type: 'tool_use', id: 'old', name: 'fetch', input: { headers: { accept: 'all' }, tags: [['deep']] } },
          { type: 'hologram', beam: 'unknown-marker' },
        ],
        stopReason: 'error',
        errorMessage: 'The provider said no.',
        extra: 'unknown-marker',
      }),
      message({ role: 'user', content: [{ type: 'tool_result', tool_use_id: 'old', content: 'Fetched.' }] }),
      message({
        role: 'toolResult',
        toolCallId: 'lost',
        toolName: 'grep',
        content: [],
        details: { a: 'internal-marker' },
      }),
      message({ role: 'oracle', content: 'unknown-marker' }),
      { type: 'context_edit', targetId: 'b0', replacement: { content: 'internal-marker' } },
      { type: 'compaction', summary: 'Short.', systemMessage: 'internal-marker', details: { a: 'internal-marker' } },
      { type: 'custom_message', customType: 'notice', content: 'A shown notice.', display: true },
      { type: 'custom_message', customType: 'notice', content: 'internal-marker', display: false },
      { type: 'label', targetId: 'b0', label: 'internal-marker' },
      custom('named_invocation', { compactInvocation: '/fix', expandedRequest: 'Fix what fails' }),
      custom('backend_status', { backend: 'cli', kind: 'info', message: 'Reconnected.' }),
      custom('workflow_context', { notes: 'internal-marker' }),
      { type: 'from_the_future', payload: 'unknown-marker' },
    ].map((entry, index) => ({ ...entry, id: `b${index}`, parentId: index ? `b${index - 1}` : null })),
  ]
  document.segments.push({ ordinal: 3, kind: 'session', label: 'Session segment 4', entries })
  return document
}

// Changing these would make the file, or an entry, something else.
const structural = /^(?:format|type|role|customType|state|mimeType|data|id|parentId|toolCallId|tool_use_id|timestamp)$/

/** Adds `nextText()` to every string of the document that is not structure, and as a new key to every object. */
export function plant(value, nextText) {
  if (typeof value === 'string') return `${value} ${nextText()}`
  if (Array.isArray(value)) return value.map((each) => plant(each, nextText))
  if (typeof value !== 'object' || value === null) return value
  const entries = Object.entries(value).map(([name, each]) => [
    name,
    typeof each === 'string' && structural.test(name) ? each : plant(each, nextText),
  ])
  return Object.fromEntries([...entries, [nextText(), 1]])
}

/** A different secret in each place. The last message holds them all again, with nothing to tell what they are. */
export function plantedExample(seed = 0) {
  const kinds = Object.entries(secretKinds)
  const [secrets, bare] = [[], []]
  const document = plant(fullExample(), () => {
    const [name, make] = kinds[(seed + secrets.length) % kinds.length]
    const { secret, text } = make(`${seed}-${secrets.length}`)
    secrets.push(secret)
    if (name !== 'home') bare.push(secret)
    return text
  })
  const content = `Seen so far: ${bare.join(' then ')} and no more.`
  document.segments.at(-1).entries.push({ type: 'message', message: { role: 'user', content } })
  return { document, secrets: [...secrets, ...exampleSecrets] }
}

/** An export of one segment. A string is the user's message, and `[tool, arguments, result]` a call. */
export function saying(...turns) {
  const messages = turns.flatMap((turn, id) => {
    if (!Array.isArray(turn)) return typeof turn === 'string' ? { role: 'user', content: turn } : turn
    return [
      { role: 'assistant', content: [{ type: 'toolCall', id: `${id}`, name: turn[0], arguments: turn[1] }] },
      { role: 'toolResult', toolCallId: `${id}`, content: turn[2] },
    ]
  })
  const entries = messages.map((message) => ({ type: 'message', message }))
  return { format: 'runwield.session-export', version: 1, session: {}, segments: [{ entries }] }
}
