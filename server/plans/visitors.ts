// Who is calling, apart from the link that they hold. A sign-in or a device adds a name, and never a link's rights.
import { findLiveCredentials, type LiveCredential } from '../../db/team/credentials.ts'
import { findLiveSignIn } from '../../db/team/sign-ins.ts'
import { Refusal } from '../../protocol/errors.ts'
import { entryOf } from '../../protocol/maps.ts'
import type { Actor } from '../../protocol/team/audit.ts'
import { deviceHeader } from '../../protocol/team/headers.ts'
import type { Named } from '../../protocol/usage/report.ts'
import type { Context } from '../context.ts'
import { clientAddress } from '../http/networks.ts'
import type { HttpContext } from '../http/route.ts'
import { bearerToken } from '../http/secrets.ts'
import { isCrossSite, tokenInCookie } from '../team/sign-in-cookie.ts'
import { actorOf } from '../team/sign-ins.ts'
import { idInToken } from '../team/tokens.ts'
import type { Access } from './access.ts'
import { batched } from './batching.ts'

/** Someone on the team. A sign-in from plain `login` has no person. */
export interface Member {
  personId: string | null
  actor: Actor
}

export class Visitors {
  readonly #context: Context
  readonly #publicUrl: string
  readonly #findLive: (id: string) => Promise<LiveCredential | undefined>
  /** An event stream is admitted again at every change, and the signatures of its tokens need only one check. */
  readonly #ids = new WeakMap<HttpContext, Promise<[signInId?: string, deviceId?: string]>>()

  constructor(context: Context, publicUrl: string) {
    this.#context = context
    this.#publicUrl = publicUrl
    this.#findLive = batched<string, LiveCredential | undefined>(async (ids) => {
      const live = new Map((await findLiveCredentials(context.sql, ids, context.now())).map((it) => [it.id, it]))
      return ids.map((id) => live.get(id))
    })
  }

  /** The person who is signed in. A device never stands for them, because an agent can read its token. */
  async signedIn(c: HttpContext): Promise<Named | undefined> {
    if (!c.env.incoming.headers.cookie) return undefined
    return (await this.#credentials(c))[0]?.person ?? undefined
  }

  /** The person whose sign-in or device sends a revision. */
  async sender(c: HttpContext): Promise<Named | undefined> {
    const [signIn, device] = await this.#credentials(c)
    return signIn?.person ?? device?.person ?? undefined
  }

  /** Refuses a caller who has neither a sign-in nor a connected laptop. */
  async member(c: HttpContext): Promise<Member> {
    const { sql, now } = this.#context
    const [credential, device] = await this.#credentials(c)
    const signIn = credential && (await findLiveSignIn(sql, credential.id, now()))
    const address = clientAddress(c.env.incoming)?.toString() ?? null
    if (signIn) return { personId: signIn.person?.id ?? null, actor: actorOf(signIn, address) }
    if (device?.person)
      return { personId: device.person.id, actor: { channel: 'laptop', name: device.person.name, address } }
    throw new Refusal(
      'sign_in_required',
      `This takes a signed-in browser, or a laptop that is connected with "planhouse connect ${this.#publicUrl}".`,
    )
  }

  needsSignIn({ scope }: Access): boolean {
    return scope === 'reviewer' && this.#context.policy().requireSignIn
  }

  /** Asks the database every time, so that a removal holds at once on every replica. */
  async isOnTeam(c: HttpContext): Promise<boolean> {
    return (await this.#credentials(c)).some(Boolean)
  }

  async admit(c: HttpContext, access: Access): Promise<void> {
    if (!this.needsSignIn(access) || (await this.isOnTeam(c))) return
    throw new Refusal(
      'sign_in_required',
      `On this server, a reviewer link opens only in a signed-in browser, or on a laptop that is connected with "planhouse connect ${this.#publicUrl}".`,
    )
  }

  async #credentials(c: HttpContext): Promise<(LiveCredential | undefined)[]> {
    const ids = await entryOf(this.#ids, c, () => this.#readIds(c))
    return Promise.all(ids.map((id) => (id ? this.#findLive(id) : undefined)))
  }

  /** Over plain HTTP, browsers send no `Sec-Fetch-Site`, so the origin is looked at too. */
  #isFromOtherSite(c: HttpContext): boolean {
    const { origin = 'null', host, 'sec-fetch-site': site } = c.env.incoming.headers
    return isCrossSite(c) || !(site || ['null', new URL(this.#publicUrl).origin, `http://${host}`].includes(origin))
  }

  #readIds(c: HttpContext): Promise<[signInId?: string, deviceId?: string]> {
    const cookie = this.#isFromOtherSite(c) ? undefined : tokenInCookie(c, this.#publicUrl)
    // On the routes of a space, the bearer token is the link's capability. On those that create one, it is a device's.
    const deviceToken = c.req.header(deviceHeader) ?? (c.req.param('spaceId') ? undefined : bearerToken(c.env.incoming))
    return Promise.all([idInToken(this.#context, 'console', cookie), idInToken(this.#context, 'device', deviceToken)])
  }
}
