import type { Dated } from '../../db/rows.ts'
import { projectsOfPerson } from '../../db/team/projects.ts'
import { spacesOfPerson } from '../../db/team/spaces.ts'
import { Failure } from '../../protocol/errors.ts'
import { clearingLimits } from '../../protocol/team/console.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { freezeMeaning, type MaintainedSpace, maintainerRevocationLimits } from '../../protocol/team/spaces.ts'
import type { Store } from '../../server/context.ts'
import { removePerson } from '../../server/team/people.ts'
import { secureSpacesOf } from '../../server/team/spaces.ts'
import { canAsk, type Output, pickOne, printNote, table } from '../terminal.ts'
import { describeClear } from '../usage/projects.ts'
import { counted, localTime } from './format.ts'
import { pickPerson } from './people.ts'

interface SpaceFlags {
  freezeSpaces?: boolean
  revokeLinks?: boolean
}

export async function remove(
  store: Store,
  who: string,
  flags: SpaceFlags & { keepHistory?: boolean; clearHistory?: boolean },
): Promise<Output> {
  const { id, name } = await pickPerson(store, who)
  const hasHistory = (await projectsOfPerson(store.sql, id)).length > 0
  const keepHistory = flags.keepHistory ?? (!flags.clearHistory && (!hasHistory || (await askWhetherToKeep(name))))
  const before = await spacesOfPerson(store.sql, id, store.now())
  const asksAboutSpaces = before.some(isOpenToThem) && !flags.freezeSpaces && !flags.revokeLinks && canAsk()
  await secureSpacesOf(store, id, asksAboutSpaces ? await askAboutSpaces(name, before) : flags)
  const results = await removePerson(store, id, keepHistory)
  const spaces = await spacesOfPerson(store.sql, id, store.now())
  const lines = [
    `Removed ${name}, and ended their laptops, links, sign-ins and tokens.`,
    ...(keepHistory && hasHistory ? ['Their history stays in the report.'] : results.map(describeClear)),
    spaces.length > 0 && describeSpaces(name, spaces),
    spaces.some(isOpenToThem) &&
      `To take those out of their hands, run: planhouse people remove ${shellWord(who)} --keep-history --freeze-spaces (or --revoke-links)`,
    'Their links to Plans still work unless revoked; reviewer links only while PLANHOUSE_REQUIRE_SIGN_IN is off.',
  ]
  return { text: lines.filter(Boolean).join('\n'), json: { id, name, results, spaces } }
}

function isOpenToThem({ frozenAt, maintainerLinks }: Dated<MaintainedSpace>): boolean {
  return !frozenAt && maintainerLinks > 0
}

function describeSpaces(name: string, spaces: Dated<MaintainedSpace>[]): string {
  const rows = spaces.map((it) => [
    it.id,
    it.isSharer ? 'shared' : 'pushed',
    it.frozenAt ? 'yes' : 'no',
    String(it.maintainerLinks),
    localTime(it.updatedAt),
  ])
  const heads = ['Space', 'Their part', 'Frozen', 'Maintainer links', 'Last write']
  return `${name} shared or pushed to ${counted(spaces.length, 'space')}:\n${table([heads, ...rows])}`
}

function askAboutSpaces(name: string, spaces: Dated<MaintainedSpace>[]): Promise<SpaceFlags> {
  printNote(describeSpaces(name, spaces))
  return pickOne<SpaceFlags>('A maintainer link lets them read, change and delete these. What becomes of them?', [
    { value: { freezeSpaces: true }, label: 'Freeze each', hint: freezeMeaning },
    { value: { revokeLinks: true }, label: 'Revoke their maintainer links', hint: maintainerRevocationLimits },
    { value: {}, label: 'Leave them as they are' },
  ])
}

function askWhetherToKeep(name: string): Promise<boolean> {
  if (!canAsk()) {
    throw new Failure(
      'needs_confirmation',
      `Say what becomes of ${name}'s usage: add --keep-history or --clear-history.`,
    )
  }
  return pickOne(`Remove ${name}, and end their laptops, links and sign-ins. What becomes of their usage?`, [
    { value: true, label: 'Keep it in the report' },
    { value: false, label: 'Clear it', hint: clearingLimits[0] },
  ])
}
