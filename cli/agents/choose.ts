import { chooseProject, chosenProjectOf, dropProject } from '../../client/agent/chosen-projects.ts'
import { projectOf } from '../../client/agent/workplace.ts'
import { Failure } from '../../protocol/errors.ts'
import { clientContext } from '../client-context.ts'
import type { Output } from '../terminal.ts'

export async function choose(choice: 'on' | 'off', flags: { server?: string }): Promise<Output> {
  if (flags.server) throw new Failure('bad_option', 'To name the server, run: planhouse setup claude --server URL')
  const { home, cwd } = clientContext()
  const here = await projectOf(cwd)
  if (!here) throw new Failure('no_project', `${cwd} is not a project. Run this in a project's folder.`)
  if (choice === 'on') {
    await chooseProject(home, here)
    return { json: { project: here, review: true }, text: `Claude Code's plans in ${here} now go through review.` }
  }
  const project = chosenProjectOf(home, here) ?? here
  await dropProject(home, project)
  return {
    json: { project, review: false },
    text: `In ${project}, only a plan with "review: team" in its front matter goes through review.`,
  }
}
