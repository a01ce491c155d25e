import * as v from 'valibot'
import type { Cipher } from '../encryption.ts'
import { Failure } from '../errors.ts'

/** What a revision decrypts to. `preface` is the file's text before `body`, such as front matter. wld ignores it. */
const PlanPayload = v.object({
  planId: v.string(),
  title: v.string(),
  /** Set if the author gave the title, so that later revisions keep it. */
  isTitleGiven: v.fallback(v.optional(v.literal(true)), undefined),
  // `v.record` would drop keys such as "prototype", which front matter may have.
  metadata: v.custom<Record<string, unknown>>((value) => typeof value === 'object' && value !== null),
  body: v.string(),
  preface: v.fallback(v.optional(v.string()), undefined),
})
export type PlanPayload = v.InferOutput<typeof PlanPayload>

/** Whether an entry of front matter is wld's record of its space. That is never prose, which reviewers must see. */
export function isWldRecord([key, value]: [string, unknown]): boolean {
  return /^collaboration[A-Z]\w*$/.test(key) && !/\s|\\[nt]/.test(JSON.stringify(value))
}

export async function decryptPlan(cipher: Cipher, payloadCiphertext: string): Promise<PlanPayload> {
  const payload = v.safeParse(PlanPayload, await cipher.decrypt(payloadCiphertext))
  if (!payload.success) throw new Failure('not_a_plan', 'This link opens something that is not a Plan.')
  return payload.output
}
