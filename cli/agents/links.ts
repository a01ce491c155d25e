// What an agent is told is saved in its transcript and sent to its model, so it never holds a maintainer link.
import { type Binding, urlOf } from '../../client/bindings.ts'
import { readConnection } from '../../client/connection.ts'
import type { ClientContext } from '../../client/context.ts'

/** The reviewer link, and what reviewers must do for their approval to count. */
export async function invitation({ home }: ClientContext, binding: Binding): Promise<string> {
  const link =
    urlOf(binding, 'reviewer') ?? 'This laptop has no reviewer link. Make one: planhouse links PATH --add LABEL'
  return (await readConnection(home)) ? `${link}\nTo approve, a reviewer must be signed in.` : link
}

/** Someone may have pasted a maintainer link into a comment, or this Plan's own capability under another role. */
export function withoutMaintainerLinks(text: string, binding?: Binding): string {
  const capability = binding?.maintainerCapability
  const rest = text.replace(/(?<=cap=)[\w-]+(?=&role=maintainer)/g, '(withheld)')
  return capability ? rest.replaceAll(capability, '(withheld)') : rest
}
