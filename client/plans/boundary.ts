// Which files may leave the laptop with a Plan.
import { join } from 'node:path'
import { Failure } from '../../protocol/errors.ts'
import { markdownName } from '../../protocol/plans/bundle.ts'
import { Exclusions, liesIn, repositoryOf } from './repository.ts'

export type Reason =
  | 'missing'
  | 'outside'
  | 'hidden'
  | 'ignored'
  | 'not_markdown'
  | 'not_an_image'
  | 'too_large'
  | 'linked_folder'
  | 'bad_name'
  | 'old_server'

export interface LeftOut {
  path: string
  reason: Reason
}

/** The repository that holds a Plan, or else its folder. `within` replaces both, and is strict about named files too. */
export class PlanBoundary {
  /** The Plan's folder, as a real path. */
  readonly folder: string
  readonly #top: string
  readonly #isStrict: boolean
  readonly #areas: { folder: string; exclusions: Exclusions }[]

  constructor(folder: string, within?: string[]) {
    this.folder = folder
    this.#top = repositoryOf(folder) ?? folder
    this.#isStrict = within !== undefined
    // The innermost folder judges, since an agent's plan folder may be a hidden one of the project.
    const innermostFirst = within?.toSorted((a, b) => b.length - a.length)
    this.#areas = innermostFirst?.map((it) => ({ folder: it, exclusions: new Exclusions(it) })) ?? [
      { folder: this.#top, exclusions: new Exclusions(folder) },
    ]
  }

  /** Where a path of the Plan lies on disk. As on GitHub, one that begins with "/" starts at the repository's top. */
  locate(path: string): string {
    return join(path.startsWith('/') ? this.#top : this.folder, path)
  }

  /** Why a path stays behind, if it does. */
  async judge(realPath: string, isFolder = false): Promise<Reason | undefined> {
    const area = this.#areas.find(({ folder }) => liesIn(folder, realPath))
    return area ? area.exclusions.of(realPath, isFolder) : 'outside'
  }

  /** A user may share any one file by its name. An agent may not, because a comment could have told it which. */
  async requireShareable(path: string, realPath: string, isFolder = false): Promise<void> {
    if (!this.#isStrict) return
    const reason = isFolder || markdownName.test(realPath) ? await this.judge(realPath, isFolder) : 'not_markdown'
    if (!reason) return
    const fault = { not_markdown: 'is not Markdown', outside: 'lies outside the project' }[reason as string]
    throw new Failure(
      'not_shareable',
      `${path} ${fault ?? `is ${reason}`}. An agent shares only Markdown of the project or of its plan folder that is neither hidden nor ignored.`,
    )
  }
}
