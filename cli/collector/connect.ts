import { hostname, userInfo } from 'node:os'
import { join } from 'node:path'
import * as v from 'valibot'
import { saveConnection } from '../../client/connection.ts'
import { serverUrl } from '../../client/find-server.ts'
import { removeState, writeState } from '../../client/state-file.ts'
import { CollectorClient } from '../../collector/client.ts'
import { connectByCode } from '../../collector/connect-by-code.ts'
import type { Source } from '../../collector/source.ts'
import { Failure, hasCode } from '../../protocol/errors.ts'
import type { ConnectRequested } from '../../protocol/team/connect.ts'
import { isExposed } from '../../protocol/team/exposure.ts'
import { parseOneTimeLink } from '../../protocol/team/links.ts'
import { maxNameLength, Name } from '../../protocol/team/names.ts'
import { send } from '../client-context.ts'
import { type Output, printNote } from '../terminal.ts'
import { openLaptop } from './laptop.ts'
import { titlesOf } from './wording.ts'

interface ConnectOptions {
  name?: string
  device?: string
  allowHttp?: boolean
}

export async function connect(target: string, options: ConnectOptions): Promise<Output> {
  const link = /#(login|invite)=/.test(target) ? parseOneTimeLink(target) : undefined
  if (link?.purpose === 'login') {
    throw new Failure(
      'not_a_link',
      'This link signs in to the console; open it in a browser. Then give "planhouse connect" just the server\'s URL.',
    )
  }
  const server = link
    ? serverUrl(link.server, "The invite's address")
    : serverUrl(target.replace(/\/console\/?([?#].*)?$/, ''), 'This is not an invite, so it')
  if (isExposed(server) && !options.allowHttp) {
    throw new Failure(
      'plain_http',
      `${server} is plain HTTP, so anyone on the network could read this laptop's token and usage. Ask the owner for ` +
        'an HTTPS address or, on a network that you trust, add --allow-http.' +
        (link ? ' The invite is still good.' : ''),
    )
  }
  const personName = nameFrom('--name', options.name ?? userName())
  const deviceName = nameFrom('--device', options.device ?? hostname().replace(/\..*/, '').slice(0, maxNameLength))
  // The invite works once, so whatever can fail here must fail before it is used.
  const { home, connection: earlier, sources } = await openLaptop({})
  const found = foundOf(sources)
  const probe = join(home, 'connecting.json')
  await writeState(probe, { server })
  await removeState(probe)

  // The server revokes the device that this token belongs to. No other server may see it.
  const previousToken = earlier?.server === server ? earlier.token : undefined
  const [client, laptop] = [new CollectorClient(send, { server }), { personName, deviceName, previousToken }]
  const connecting = link
    ? client.connect({ ...laptop, invite: link.token })
    : connectByCode(send, server, laptop, showCode)
  const connected = await connecting.catch((error) => {
    if (earlier?.server !== server || !hasCode(error, 'unauthorized')) throw error
    const kept = `This laptop keeps its earlier connection there, as ${earlier.person.name}.`
    throw new Failure('unauthorized', `${error.message}\n${kept}`)
  })
  await saveConnection(home, { server, ...connected })
  const { person, device } = connected
  const paragraphs = [
    `Connected to ${server} as ${person.name}, on ${device.name}.`,
    earlier && earlier.server !== server && `Nothing more goes to ${earlier.server}.`,
    found.sources.length > 0 && `Found on this laptop: ${titlesOf(found.sources)}.`,
    'Choose the projects whose usage the team may see, and keep sending it:\n  planhouse collect service',
    ...found.advised.map(({ agent }) => agent.howToSharePlans?.(server)),
    ...found.notRecording,
  ]
  return {
    text: paragraphs.filter(Boolean).join('\n\n'),
    json: {
      server,
      person,
      device,
      planServerUrl: server,
      recording: found.notRecording.length === 0,
      sources: found.sources.map(({ agent }) => agent.name),
    },
  }
}

function showCode({ url, code }: ConnectRequested): void {
  printNote(`Open ${url} in a browser, sign in, and type this code:\n\n  ${code}\n\nWaiting for you to confirm it…`)
}

/** A laptop that has some of the agents gets no advice about the others. */
function foundOf(all: Source[]): { sources: Source[]; advised: Source[]; notRecording: string[] } {
  const sources = all.filter((source) => source.hasFiles())
  const advised = sources.length > 0 ? sources : all
  const notRecording = advised.flatMap(({ agent: { name, usage } }) =>
    usage.kind === 'journals' && !usage.isRecordingOn()
      ? `${name} is not recording usage. To turn that on, ${usage.howToRecord}.`
      : [],
  )
  return { sources, advised, notRecording }
}

function nameFrom(flag: string, text: string): string {
  const name = v.safeParse(Name, text)
  if (!name.success) throw new Failure('bad_option', `${flag} ${name.issues[0].message}.`)
  return name.output
}

function userName(): string {
  // `userInfo` throws for an account with no entry, as in many containers.
  try {
    return userInfo().username
  } catch {
    return process.env.USER ?? 'user'
  }
}
