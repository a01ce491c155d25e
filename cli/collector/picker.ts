import * as prompts from '@clack/prompts'
import * as v from 'valibot'
import type { LaptopProject } from '../../collector/source.ts'
import { Failure } from '../../protocol/errors.ts'
import { Name } from '../../protocol/team/names.ts'
import { inert } from '../terminal.ts'
import type { CollectingLaptop } from './laptop.ts'
import { labelOf } from './wording.ts'

const output = process.stderr

/** Asks which projects to send, and saves the answer. The sources of one checkout stand together. */
export async function askWhichToSend(
  { sources, connection }: CollectingLaptop,
  projects: LaptopProject[],
): Promise<void> {
  const sortKey = ({ ownName = '' }: LaptopProject): string => ownName.toLowerCase()
  const options = projects
    .toSorted((a, b) => sortKey(a).localeCompare(sortKey(b)))
    .map((it) => ({ value: it, label: inert(labelOf(it, projects)), hint: it.checkout && inert(it.checkout) }))
  const chosen = await answerTo(
    prompts.multiselect({
      message: `Send the usage of which projects to ${connection?.server ?? 'the server on this machine'}?`,
      options,
      initialValues: projects.filter((it) => it.isSelected),
      required: false,
      output,
    }),
  )
  const names = await askForNames(chosen.filter((it) => !it.isSelected && !it.ownName))
  for (const source of sources) {
    const own = projects.filter((it) => it.source === source)
    const added = own.filter((it) => chosen.includes(it))
    // Leaving a whole source unticked must not exclude its projects from a later standing consent.
    const isInUse = added.length > 0 || (await source.isCollected())
    await source.consent.select(added, isInUse ? own.filter((it) => !added.includes(it)) : [], names)
  }
}

async function askForNames(nameless: LaptopProject[]): Promise<Map<string, string>> {
  const names = new Map<string, string>()
  for (const { folder, checkout, name } of nameless) {
    const typed = await answerTo(
      prompts.text({
        message: `What shall the team see ${inert(checkout ?? folder)} as?`,
        placeholder: name,
        validate: (text) => (text ? v.safeParse(Name, text).issues?.[0].message : undefined),
        output,
      }),
    )
    if (typed) names.set(folder, v.parse(Name, typed))
  }
  return names
}

async function answerTo<T>(question: Promise<T | typeof prompts.CANCEL_SYMBOL>): Promise<T> {
  const answer = await question
  if (prompts.isCancel(answer)) throw new Failure('declined', 'Stopped. Nothing was changed.')
  return answer as T
}
