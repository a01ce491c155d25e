import { unpackBundle } from '../../protocol/plans/bundle.ts'
import { knownSecrets } from './known.ts'
import { type Finding, Redactor } from './redactor.ts'

export interface LikelySecret {
  kind: string
  /** The file within a Plan of several. It is empty for a lone file. */
  path: string
  line: number
  masked: string
}

/** Lists what a Session's redaction would remove from a Plan, each secret once. `folder` is the Plan's own. */
export async function likelySecrets(text: string, folder: string, env: NodeJS.ProcessEnv): Promise<LikelySecret[]> {
  const redactor = new Redactor(await knownSecrets(env, [folder]))
  const files = unpackBundle(text.replaceAll('\r\n', '\n')).files.map((file) => ({
    ...file,
    found: redactor.scan(file.text),
  }))
  const locate = redactor.locator()
  const secrets = new Map<Finding, LikelySecret>()
  for (const { path, text, found } of files) {
    let [line, counted] = [1, 0]
    for (const { start, finding } of locate(text, found)) {
      line += text.slice(counted, start).split('\n').length - 1
      counted = start
      const { kind, masked, isRemoved } = finding
      if (isRemoved && !secrets.has(finding)) secrets.set(finding, { kind, path, line, masked })
    }
  }
  return [...secrets.values()]
}
