import { hasCode } from '../protocol/errors.ts'
import type { PlanLink } from '../protocol/plans/link.ts'
import { bindingsOf, findRecord, forgetSpace, linkOf, missingBindings, setAside } from './bindings.ts'
import type { ClientContext } from './context.ts'
import { openTarget, type Target } from './target.ts'

/**
 * Deletes a space from its server, and then this laptop's keys to it. Returns false if the server has no such space.
 * The keys are then set aside and not destroyed, because a server that has lost its database says the same.
 */
export async function deleteSpace(context: ClientContext, { client, link }: Target): Promise<boolean> {
  try {
    await client.delete()
  } catch (error) {
    if (!hasCode(error, 'not_found')) throw error
    const { current } = await bindingsOf(context, link)
    for (const binding of current) await setAside(context, { ...binding, isMissing: true })
    return false
  }
  await forgetSpace(context, link)
  return true
}

/** Finds the space whose keys a file or link stands for, even if they were set aside, without asking its server. */
export async function linkToForget(context: ClientContext, fileOrLink: string): Promise<PlanLink> {
  const record = (await findRecord(context, fileOrLink)) ?? (await missingBindings(context, fileOrLink))[0]
  return record?.state === 'shared' ? linkOf(record) : (await openTarget(context, fileOrLink)).link
}
