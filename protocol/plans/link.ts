import { Failure } from '../errors.ts'

/** Each may do all that the ones before it may. */
export const scopes = ['readonly', 'reviewer', 'maintainer'] as const
export type Scope = (typeof scopes)[number]
export const scopeNames = { readonly: 'Read-only', reviewer: 'Reviewer', maintainer: 'Maintainer' }

/** All that it takes to open a space. The link's `role` is left out: the server knows what a capability may do. */
export interface PlanLink {
  server: string
  spaceId: string
  key: string
  capability: string
  /** Set if the space holds a Session, whose page is at /s/ in place of /p/. */
  isSession?: true
}

export const uuidPattern = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i
const secretLength = 43

export function formatLink({ server, spaceId, key, capability, isSession }: PlanLink, role: Scope): string {
  return `${server}/${isSession ? 's' : 'p'}/${spaceId}#key=${key}&cap=${capability}&role=${role}`
}

export function looksLikeLink(text: string): boolean {
  return /https?:\/\/|#key=/i.test(text)
}

/** Reads a link as chat apps and mail clients leave it: wrapped in brackets, escaped, or with junk after it. */
export function parseLink(text: string): PlanLink {
  const unescaped = text.replaceAll('\\', '').replace(/%(?:23|26|3d)/gi, decodeURIComponent)
  const address = /https?:\/\/\S+/i.exec(unescaped)?.[0] ?? ''
  const url = URL.canParse(address) ? new URL(address) : undefined
  const [, prefix, page, id] = /^(.*)\/([ps])\/([\w-]*)(?!-)\W*$/.exec(url?.pathname ?? '') ?? []
  if (!url || id === undefined) {
    throw new Failure('not_a_link', 'This is not a Plan link. One looks like https://host/p/<id>#key=…&cap=…')
  }
  if (!uuidPattern.test(id)) throw cutShort(`the id after /${page}/`)
  if (!/(?:key|cap)=/.test(url.hash)) {
    throw new Failure('no_fragment', 'The link has lost the part after "#", which holds its key. Copy it again, whole.')
  }
  return {
    server: url.origin + prefix,
    spaceId: id.toLowerCase(),
    key: secretIn(url.hash, 'key', 'its key'),
    capability: secretIn(url.hash, 'cap', 'its "cap" value'),
    ...(page === 's' && { isSession: true }),
  }
}

function secretIn(fragment: string, name: string, description: string): string {
  const value = new RegExp(`[#&;]${name}=([\\w-]*)`).exec(fragment)?.[1]
  if (value?.length !== secretLength) throw cutShort(description)
  return value
}

function cutShort(part: string): Failure {
  return new Failure('link_cut_short', `The link is cut short or damaged: ${part} is incomplete. Copy it again, whole.`)
}

/** A server's base URL without its trailing slashes, or undefined if routes cannot hang off it. */
export function normalizeServerUrl(text: string): string | undefined {
  if (!URL.canParse(text)) return undefined
  const url = new URL(text)
  if (!/^https?:$/.test(url.protocol) || url.search || url.hash || url.username || url.password) return undefined
  return url.origin + url.pathname.replace(/\/+$/, '')
}

/** Whether a host means "every address". A server can listen there, but no link can point there. */
export function isWildcard(host: string): boolean {
  return /^(0\.0\.0\.0|\[?[0:]+\]?)$/.test(host)
}
