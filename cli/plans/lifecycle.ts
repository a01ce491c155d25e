import { forgetSpace } from '../../client/bindings.ts'
import { onPlanhouse, openToMaintain, withForgetAdvice } from '../../client/target.ts'
import { deleteSpace, linkToForget } from '../../client/unshare.ts'
import type { PlanLink } from '../../protocol/plans/link.ts'
import { clientContext } from '../client-context.ts'
import { canAsk, confirm, type Output } from '../terminal.ts'

const nounOf = ({ isSession }: PlanLink): string => (isSession ? 'Session' : 'Plan')

export async function close(fileOrLink: string): Promise<Output> {
  const { client, link } = await openToMaintain(clientContext(), fileOrLink)
  const space = await client.close()
  return { json: space, text: `Closed. The ${nounOf(link)} stays readable, and takes no more comments or revisions.` }
}

export async function reopen(fileOrLink: string): Promise<Output> {
  const target = await openToMaintain(clientContext(), fileOrLink)
  return { json: await onPlanhouse(target, target.client.reopen()), text: 'The review is open again.' }
}

export async function unshare(fileOrLink: string, flags: { yes?: boolean; forget?: boolean }): Promise<Output> {
  const context = clientContext()
  const ask = async (question: string): Promise<unknown> => !flags.yes && canAsk() && confirm(question)
  if (flags.forget) {
    const link = await linkToForget(context, fileOrLink)
    await ask(`Drop the keys of this ${nounOf(link)}? Without a link, you cannot open or delete it again.`)
    await forgetSpace(context, link)
    return { json: { deleted: false, spaceId: link.spaceId }, text: `Forgotten here. ${link.server} was not told.` }
  }
  const target = await openToMaintain(context, fileOrLink)
  const { link, binding } = target
  await ask(`Delete this ${nounOf(link)} and all its comments from ${link.server}?`)
  const deleted = await deleteSpace(context, target).catch((error) => {
    throw withForgetAdvice(error, binding && fileOrLink)
  })
  const keysKept = binding
    ? ' Its keys are kept, in case the server has only lost its data for now. --forget drops them.'
    : ''
  const text = deleted
    ? 'Deleted from the server. What people have already read cannot be recalled.'
    : `The ${nounOf(link)} was already gone from the server.${keysKept}`
  return { json: { deleted, spaceId: link.spaceId }, text }
}
