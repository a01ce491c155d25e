import { Failure } from '../../protocol/errors.ts'
import type { NewChannel } from '../../protocol/notices/console.ts'
import { addChannel, describeChannels, removeChannel } from '../../server/notices/channels.ts'
import { testChannel } from '../../server/notices/send.ts'
import { checkedName, pick } from '../team/arguments.ts'
import type { ServerStore } from '../team/store.ts'
import { type Output, table } from '../terminal.ts'

interface AddFlags extends Pick<NewChannel, 'format'> {
  urlFrom: string
  sendNames?: boolean
  localEndpoint?: boolean
}

const none = 'There are no channels. "planhouse channels add NAME --url-from VARIABLE" adds one.'

export async function add(store: ServerStore, name: string, flags: AddFlags): Promise<Output> {
  const url = process.env[flags.urlFrom]?.trim()
  // The message does not quote the argument, because it may be the URL itself.
  if (!url) throw new Failure('bad_option', "--url-from takes the name of a variable that is set to the webhook's URL.")
  const added = await addChannel(store, {
    name: checkedName(name),
    url,
    format: flags.format,
    sendsNames: flags.sendNames ?? false,
    isLocalEndpoint: flags.localEndpoint ?? false,
  })
  const secret = added.signingSecret ? `\nIts signing secret is shown only now: ${added.signingSecret}` : ''
  return { text: `Added ${added.name}. "planhouse channels test" sends it a message.${secret}`, json: added }
}

export async function test(store: ServerStore, which: string | undefined): Promise<Output> {
  const all = await describeChannels(store)
  if (all.length === 0) throw new Failure('not_found', none)
  const chosen = which === undefined ? all : [pick('channel', all, which)]
  const results = await Promise.all(
    chosen.map(async ({ id, name }) => ({ id, name, problem: await testChannel(store, id) })),
  )
  const text = results.map(({ name, problem }) => `${name}: ${problem ?? 'The message arrived.'}`).join('\n')
  if (results.some(({ problem }) => problem)) throw new Failure('channel_failed', text)
  return { text, json: results }
}

export async function list(store: ServerStore): Promise<Output> {
  const channels = await describeChannels(store)
  const heading = ['Channel', 'Host', 'Format', 'Names', 'Sent', 'Pending', 'Failed', 'Problem']
  const rows = channels.map(({ name, host, format, sendsNames, sent, pending, failed, problem }) => {
    return [
      name,
      host,
      format,
      sendsNames ? 'yes' : 'no',
      String(sent),
      String(pending),
      String(failed),
      problem ?? '-',
    ]
  })
  return { text: rows.length > 0 ? table([heading, ...rows]) : none, json: channels }
}

export async function remove(store: ServerStore, which: string): Promise<Output> {
  const { id, name } = pick('channel', await describeChannels(store), which)
  await removeChannel(store, id)
  return { text: `Removed ${name}. Nothing more is sent there.`, json: { id, name } }
}
