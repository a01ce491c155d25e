import { agentRun } from '../../agents/run.ts'
import { addLink, type ListedLink, listLinks, revokeLink } from '../../client/links.ts'
import { openToMaintain } from '../../client/target.ts'
import { Failure } from '../../protocol/errors.ts'
import type { Scope } from '../../protocol/plans/link.ts'
import { clientContext } from '../client-context.ts'
import { localTime } from '../team/format.ts'
import { type Output, oneLine, printNote, table } from '../terminal.ts'

interface LinksFlags {
  add?: string
  maintainer?: boolean
  readOnly?: boolean
  revoke?: string
}

export async function links(fileOrLink: string, { add, maintainer, readOnly, revoke }: LinksFlags): Promise<Output> {
  if (add !== undefined && revoke !== undefined) throw new Failure('bad_option', 'Give --add or --revoke, not both.')
  if (maintainer && add === undefined) throw new Failure('bad_option', '--maintainer goes with --add.')
  if (readOnly && add === undefined) throw new Failure('bad_option', '--read-only goes with --add.')
  if (add?.trim() === '') throw new Failure('bad_option', '--add takes a label, such as the name of the person.')
  if (maintainer && agentRun(process.env)) {
    throw new Failure(
      'bad_option',
      "A maintainer link would be saved in the agent's transcript. Make it in a terminal.",
    )
  }
  const context = clientContext()
  const target = await openToMaintain(context, fileOrLink)
  if (add !== undefined) {
    const [label, scope] = [oneLine(add), maintainer ? 'maintainer' : readOnly ? 'readonly' : 'reviewer'] as const
    const { id, url, isSaved } = await addLink(context, target, label, scope)
    if (!isSaved) printNote('This link is shown only now.')
    return { json: { id, label, scope, url }, text: url }
  }
  if (revoke !== undefined) {
    const { id, label } = await revokeLink(context, target, revoke)
    const text = `Revoked "${oneLine(label)}". What was read through it cannot be recalled.`
    return { json: { id, label, revoked: true }, text }
  }
  return listing(await listLinks(context, target))
}

function listing(all: ListedLink[]): Output {
  // What an agent's command prints is saved in its transcript and sent to its model.
  const isWithheld = (scope: Scope): boolean => scope === 'maintainer' && Boolean(agentRun(process.env))
  const links = all.map((link) => (isWithheld(link.scope) ? { ...link, url: undefined } : link))
  const firstUrl = (scope: Scope): string | undefined => links.find((link) => link.scope === scope && link.url)?.url
  const rows = links.map(({ id, label, scope, revokedAt, url }) => [
    id.slice(0, 8),
    oneLine(label),
    scope,
    url ??
      (revokedAt
        ? `revoked ${localTime(revokedAt)}`
        : isWithheld(scope)
          ? '(withheld from an agent)'
          : '(made elsewhere)'),
  ])
  return {
    json: { reviewerUrl: firstUrl('reviewer'), maintainerUrl: firstUrl('maintainer'), links },
    text: table([['Id', 'Label', 'Role', 'Link'], ...rows]),
  }
}
