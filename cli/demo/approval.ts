import { openLink } from '../../client/target.ts'
import { sendDirectly } from '../../client/transport.ts'
import { digest } from '../../protocol/hashes.ts'
import { requestInit, type Transport } from '../../protocol/plans/client.ts'
import { parseLink } from '../../protocol/plans/link.ts'
import { encryptComment } from '../../protocol/review/comment.ts'
import { aboutVerdict, composeComment } from '../../protocol/review/compose.ts'
import { csrfHeader } from '../../protocol/team/headers.ts'
import { parseOneTimeLink } from '../../protocol/team/links.ts'
import type { Machines } from './machines.ts'

const displayName = 'Made-up team lead'

/** Signs in as a browser does, and approves the latest revision. */
export async function approveSignedIn(machines: Machines, reviewerUrl: string): Promise<void> {
  const { url } = await machines.onServer<{ url: string }>('login', '--person', displayName)
  const signingIn = requestInit({ [csrfHeader]: '1' }, { token: parseOneTimeLink(url).token })
  const signedIn = await sendDirectly(`${machines.url}/api/console/sign-in`, signingIn)
  const [cookie = ''] = signedIn.headers.get('set-cookie')?.split(';') ?? []
  const send: Transport = (address, init) =>
    sendDirectly(address, { ...init, headers: { ...init.headers, cookie, [csrfHeader]: '1' } })

  const { client, cipher, link } = await openLink({ send }, parseLink(reviewerUrl))
  const { revision, payloadCiphertext } = await client.latestRevision()
  const subject = aboutVerdict('approve', revision, digest(payloadCiphertext), link.spaceId)
  const payload = composeComment(subject, { displayName, text: '', latestRevision: revision, now: new Date() })
  await client.addComment({ ...(await encryptComment(cipher, payload)), decision: 'approve' })
}
