import type { GenericSchema } from 'valibot'
import type { SignInRow } from '../../db/team/sign-ins.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { Store } from '../context.ts'
import type { HttpContext } from '../http/route.ts'

/** A request from a signed-in browser whose role has been checked. */
export interface ConsoleCall {
  c: HttpContext
  signIn: SignInRow
  /** Changes go through this store, so that the audit list names the sign-in. */
  store: Store
  /** The `:id` in the route's path. */
  id: string
  body<T>(schema: GenericSchema<unknown, T>): Promise<T>
}

export const gone = (): Refusal => new Refusal('not_found', 'That no longer exists. Reload the page.')

/** Answers for a change that resolves to nothing if its subject does not exist. */
export async function done(found: Promise<unknown>): Promise<object> {
  if (!(await found)) throw gone()
  return { done: true }
}
