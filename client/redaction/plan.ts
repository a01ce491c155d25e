import { knownSecrets } from './known.ts'
import { Redactor } from './redactor.ts'

export interface LikelySecret {
  kind: string
  line: number
  masked: string
}

/** What a Session's redaction would remove from a Plan, each secret once. `folder` is the Plan's own. */
export async function likelySecrets(text: string, folder: string, env: NodeJS.ProcessEnv): Promise<LikelySecret[]> {
  const redactor = new Redactor(await knownSecrets(env, [folder]))
  const plain = text.replaceAll('\r\n', '\n')
  const found = redactor.scan(plain)
  const secrets = new Map<unknown, LikelySecret>()
  let [line, counted] = [1, 0]
  for (const { start, finding } of redactor.locator()(plain, found)) {
    line += plain.slice(counted, start).split('\n').length - 1
    counted = start
    if (finding.isRemoved && !secrets.has(finding))
      secrets.set(finding, { kind: finding.kind, line, masked: finding.masked })
  }
  return [...secrets.values()]
}
