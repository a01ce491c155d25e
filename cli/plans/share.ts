import { agentRun } from '../../agents/run.ts'
import { type Binding, urlOf } from '../../client/bindings.ts'
import { type SharedPlan, sharePlan } from '../../client/plans/share.ts'
import { Failure } from '../../protocol/errors.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { clientContext } from '../client-context.ts'
import { parseExpiry } from '../durations.ts'
import { localTime } from '../team/format.ts'
import { canAsk, confirm, type Output, printNote, table } from '../terminal.ts'
import { printContents } from './contents.ts'
import { readInput } from './input.ts'
import { warnOfSecrets } from './secrets.ts'

interface ShareFlags {
  title?: string
  server?: string
  expires?: string
  new?: boolean
  yes?: boolean
}

export async function share(paths: string[], flags: ShareFlags): Promise<Output> {
  const shared = await sharePlan(clientContext(), paths, {
    ...(await readInput(paths, flags)),
    server: flags.server,
    expires:
      flags.expires === undefined ? undefined : { text: flags.expires, at: parseExpiry(flags.expires, new Date()) },
    asNew: flags.new,
    confirmServer,
    beforeUpload: (plan) => warnOfSecrets(plan, flags.yes),
  })
  const [reviewerUrl, maintainerUrl] = [urlOf(shared.binding, 'reviewer'), maintainerUrlOf(shared.binding)]
  const { expiresAt } = shared.space
  const note = noteOn(shared, paths.map(shellWord).join(' '))
  if (note) printNote(note)
  const contents = shared.already === 'changed' ? undefined : printContents(shared.contents)
  if (reviewerUrl && maintainerUrl) {
    printNote('Give reviewers the reviewer link. Keep the maintainer link: it can push, close and delete.')
  }
  const rows = [
    ['Reviewer:', reviewerUrl ?? ''],
    ['Maintainer:', maintainerUrl ?? ''],
    ['Expires:', expiresAt ? localTime(expiresAt) : ''],
  ]
  return {
    json: { reviewerUrl, maintainerUrl, expiresAt, ...contents },
    text: table(rows.filter(([, value]) => value)),
  }
}

/** What an agent's command prints is saved in its transcript and sent to its model. */
function maintainerUrlOf(binding: Binding): string | undefined {
  return agentRun(process.env) ? undefined : urlOf(binding, 'maintainer')
}

function noteOn({ already, earlier }: SharedPlan, path: string): string | undefined {
  if (already === 'unchanged') return `${path} is already shared.`
  if (already) {
    return `${path} is already shared, and has changed since. Run "planhouse push ${path}", or add --new for a separate Plan.`
  }
  if (!earlier) return undefined
  const link = urlOf(earlier, 'reviewer') ?? maintainerUrlOf(earlier) ?? '(withheld)'
  return earlier.isMissing
    ? `${earlier.server} no longer has the Plan that ${path} was shared as, so this is a new one with new links. The old keys are kept, and ${path} returns to that Plan if the server's data comes back.`
    : `This is a new Plan. The earlier one stays shared, and commands take its link: ${link}`
}

async function confirmServer(server: string, settingsFile: string): Promise<void> {
  const warning = `Only ${settingsFile} names ${server}. Whoever runs it could read the Plan once a link is opened.`
  if (!canAsk()) throw new Failure('untrusted_server', `${warning} If you trust it, add: --server ${server}`)
  await confirm(`${warning}\nShare with this server, now and in future?`)
}
