import { hasCode } from '../../protocol/errors.ts'
import { canAsk, confirm, type Output } from '../terminal.ts'
import { forgetSpace } from './bindings.ts'
import { nounOf, onPlanhouse, openToMaintain, withWayOut } from './target.ts'

export async function close(fileOrLink: string): Promise<Output> {
  const { client, link } = await openToMaintain(fileOrLink)
  const space = await client.close()
  return { json: space, text: `Closed. The ${nounOf(link)} stays readable, and takes no more comments or revisions.` }
}

export async function reopen(fileOrLink: string): Promise<Output> {
  const target = await openToMaintain(fileOrLink)
  const space = await onPlanhouse(target, target.client.reopen())
  return { json: space, text: 'The review is open again.' }
}

export async function unshare(
  fileOrLink: string,
  { yes, forget }: { yes?: boolean; forget?: boolean },
): Promise<Output> {
  const { client, link, binding } = await openToMaintain(fileOrLink)
  if (forget) {
    if (!yes && canAsk())
      await confirm(`Drop the keys of this ${nounOf(link)}? Without a link, you cannot open or delete it again.`)
    await forgetSpace(link)
    return { json: { deleted: false, spaceId: link.spaceId }, text: `Forgotten here. ${link.server} was not told.` }
  }
  if (!yes && canAsk()) await confirm(`Delete this ${nounOf(link)} and all its comments from ${link.server}?`)
  let text = 'Deleted from the server. What people have already read cannot be recalled.'
  // Only the Plan API's own 404 counts. After any other failure the secrets stay, so that a retry can work.
  await client.delete().catch((error) => {
    if (!hasCode(error, 'not_found')) throw withWayOut(error, binding && fileOrLink)
    text = `The ${nounOf(link)} was already gone from the server.`
  })
  await forgetSpace(link)
  return { json: { deleted: true, spaceId: link.spaceId }, text }
}
