import type { TextFile } from '../../protocol/plans/bundle.ts'
import { knownSecrets } from './known.ts'
import { type Finding, Redactor } from './redactor.ts'

export interface LikelySecret {
  kind: string
  /** The file or image within the Plan. It is empty for a lone file. */
  path: string
  line: number
  masked: string
}

/** Lists what a Session's redaction would remove from these texts, each secret once. `folder` is their own. */
export async function likelySecrets(
  texts: TextFile[],
  folder: string,
  env: NodeJS.ProcessEnv,
): Promise<LikelySecret[]> {
  const redactor = new Redactor(await knownSecrets(env, [folder]))
  const files = texts.map((file) => ({ ...file, found: redactor.scan(file.text) }))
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
