// This Session is model-composed, like all that the demo shows.
import type { Fields } from '../../agents/fields.ts'

const agent = (displayName: string): Fields => ({
  type: 'custom',
  customType: 'runwield.active_agent',
  data: { agentName: displayName.toLowerCase(), displayName },
})
const message = (role: string, fields: Fields): Fields => ({ type: 'message', message: { role, ...fields } })
const text = (text: string): Fields => ({ type: 'text', text })

function assistant(...content: Fields[]): Fields {
  const usage = { input: 1800, output: 420, cacheRead: 21_000, cacheWrite: 900, cost: { total: 0.021 } }
  return message('assistant', { content, provider: 'made-up', model: 'made-up-model', usage })
}

function tool(id: string, name: string, input: Fields, output: string, result: Fields = {}): Fields[] {
  return [
    assistant({ type: 'toolCall', id, name, arguments: input }),
    message('toolResult', { toolCallId: id, toolName: name, content: [text(output)], isError: false, ...result }),
  ]
}

const planning = [
  agent('Planner'),
  message('user', { content: 'We lose webhooks whenever we deploy. Find out why, and plan a fix.' }),
  assistant(
    { type: 'thinking', thinking: 'If the call is made inside the request, a restart would drop it.' },
    text('I will look at how they are sent.'),
  ),
  ...tool('1', 'read', { path: 'src/webhooks/deliver.ts' }, 'await saveOrder(order)\nawait post(customer.url, event)'),
  ...tool('2', 'read', { path: '.env' }, 'WEBHOOK_TIMEOUT_MS=10000\nWEBHOOK_SIGNING_SECRET=k7Qz2mVx9Lp4Rt8Wn3Bd'),
  assistant(
    text(
      'The call is made **after** the order is saved, and nothing records that it is still owed. The Plan:\n\n' +
        '1. Write the event in the same transaction as the order.\n2. Send it from a worker, with retries.',
    ),
  ),
]

const execution = [
  agent('Engineer'),
  message('user', { content: 'The Plan is approved. Start with the transaction.' }),
  ...tool('3', 'edit', { path: 'src/webhooks/deliver.ts' }, 'Edited src/webhooks/deliver.ts', {
    details: {
      diff:
        '-await saveOrder(order)\n-await post(customer.url, event)\n' +
        '+await db.transaction(async (tx) => {\n+  await saveOrder(order, tx)\n+  await queueDelivery(event, tx)\n+})',
    },
  }),
  ...tool('4', 'bash', { command: 'npm test' }, 'relation "deliveries" does not exist', { isError: true }),
  ...tool('5', 'bash', { command: 'npm run migrate && npm test' }, '42 passed, 0 failed'),
  assistant(text('An order and its event now commit together:\n\n```ts\nawait queueDelivery(event, tx)\n```')),
]

/** What `/export` would have written at `now`. */
export function madeUpSession(now: number): Fields {
  const at = (secondsAgo: number): string => new Date(now - secondsAgo * 1000).toISOString()
  const segment = (label: string, entries: Fields[], secondsAgo: number): Fields => ({
    label,
    entries: entries.map((entry, index) => ({
      ...entry,
      id: `e${index}`,
      parentId: index ? `e${index - 1}` : null,
      timestamp: at(secondsAgo - 20 * index),
    })),
  })
  return {
    format: 'runwield.session-export',
    version: 1,
    session: {
      name: 'Made-up Session: lost webhooks',
      cwd: '/srv/made-up-shop',
      createdAt: at(1800),
      updatedAt: at(0),
    },
    segments: [segment('Planning segment 1', planning, 1800), segment('Execution segment 2', execution, 300)],
  }
}
