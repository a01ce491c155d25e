import { Failure } from '../errors.ts'

/** A sign-in link opens the console; an invite connects a laptop. */
export type LinkPurpose = 'login' | 'invite'

export interface OneTimeLink {
  server: string
  purpose: LinkPurpose
  token: string
}

const hour = 3_600_000

export const lifetimesMs = {
  login: 24 * hour,
  invite: 7 * 24 * hour,
  /** A sign-in lasts this long from the moment of signing in. Using it does not extend it. */
  signIn: 30 * 24 * hour,
  /** A sign-in through the identity provider is short, so that being offboarded there soon takes effect here. */
  providerSignIn: 24 * hour,
  connectRequest: hour / 4,
  reportToken: 90 * 24 * hour,
}

/** The token is in the fragment, which reaches no log and no chat app's preview. Only a POST uses it up. */
export function formatOneTimeLink({ server, purpose, token }: OneTimeLink): string {
  return `${server}/console#${purpose}=${token}`
}

/** Reads a link as chat apps and mail clients leave it: wrapped in brackets or quotes, or with junk after it. */
export function parseOneTimeLink(text: string): OneTimeLink {
  const [, server, purpose, rest = ''] = /(https?:\/\/[^\s#]+?)\/console\/?#(login|invite)=(\S*)/.exec(text) ?? []
  if (!server || !URL.canParse(server)) {
    throw new Failure('not_a_link', 'This is not an invite. One looks like https://host/console#invite=…')
  }
  // A JWT, which ends with the 43 characters of an HS256 signature.
  const token = /^[\w-]+\.[\w-]+\.[\w-]{43}/.exec(rest)?.[0]
  if (!token) throw new Failure('link_cut_short', 'The link is cut short or damaged. Copy it again, whole.')
  return { server, purpose: purpose as LinkPurpose, token }
}
