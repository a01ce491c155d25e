import { planServerIn, settingsFileIn } from '../../agents/wld/plan-server.ts'
import { findWldBinding } from '../../agents/wld/plans.ts'
import { type FindWldSecrets, wldSecretsIn } from '../../agents/wld/secrets.ts'
import { Failure, hasCode } from '../../protocol/errors.ts'
import { normalizeServerUrl, type PlanLink, uuidPattern } from '../../protocol/plans/link.ts'
import { readConnection } from '../connection.ts'
import type { ClientContext } from '../context.ts'
import { canonicalPath } from '../read-file.ts'
import { openLink, openTarget, type Target } from '../target.ts'
import { readPlanFile } from './local-file.ts'

/** Opens a Plan to read or answer its review. Unlike `openTarget`, it also takes a file that wld has shared. */
export function openPlan(context: ClientContext, fileOrLink: string): Promise<Target> {
  return openTarget(context, fileOrLink).catch(async (error) => {
    if (!hasCode(error, 'wld_bound')) throw error
    const wldFile = await canonicalPath(fileOrLink)
    const link = await wldLinkOf(context, wldFile, wldSecretsIn(context.wldHome))
    if (link) return { ...(await openLink(context, link)), wldFile }
    throw new Failure(
      'wld_bound',
      `wld has shared ${fileOrLink}, but its keys are not in wld's records on this laptop. Pull it with wld once, or give its link in place of the file.`,
    )
  })
}

/** The link that wld's own records make up for a file, given by its real path. */
export async function wldLinkOf(
  { home, wldHome }: ClientContext,
  file: string,
  findSecrets: FindWldSecrets,
): Promise<PlanLink | undefined> {
  const { server: recorded = '', spaceId = '' } =
    findWldBinding(wldHome, file, (await readPlanFile(file)).metadata) ?? {}
  const server = normalizeServerUrl(recorded)
  if (!server || !uuidPattern.test(spaceId)) return undefined
  const secrets = findSecrets(file, spaceId)
  if (!secrets) return undefined
  // The address may come from a file that others can commit to. Unless the user's own settings name it too, it is
  // sent the capability with the fewest rights.
  const ownServers = [planServerIn(settingsFileIn(wldHome)), (await readConnection(home))?.server]
  const isOwn = ownServers.some((url) => url && normalizeServerUrl(url) === server)
  const { contentKey: key, reviewerCapability: reviewer, maintainerCapability: maintainer } = secrets
  const capability = isOwn ? (maintainer ?? reviewer) : (reviewer ?? maintainer)
  return capability ? { server, spaceId, key, capability } : undefined
}
