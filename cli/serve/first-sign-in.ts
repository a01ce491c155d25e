import type { Logger } from 'pino'
import { hasOwnerSignedIn } from '../../db/team/sign-ins.ts'
import { messageOf } from '../../protocol/errors.ts'
import type { Store } from '../../server/context.ts'
import { issueLink } from '../../server/team/links.ts'

/** The link is a credential, so it goes to a terminal and never to a log. */
export async function offerFirstSignIn(store: Store, publicUrl: string, log: Logger): Promise<void> {
  try {
    if (await hasOwnerSignedIn(store.sql)) return
    if (!process.stdout.isTTY) return log.info('To sign in to the console, run "planhouse login" on this machine')
    const { url } = await issueLink(store, publicUrl, { grants: 'owner' })
    process.stdout.write(`\nSign in to the console with this link, which works once:\n\n${url}\n\n`)
  } catch (error) {
    log.warn({ cause: messageOf(error) }, 'Could not make a sign-in link; "planhouse login" makes one')
  }
}
