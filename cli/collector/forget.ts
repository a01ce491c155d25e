import { CollectorClient } from '../../collector/client.ts'
import { knownHistoryOf } from '../../collector/selection.ts'
import { counted } from '../../protocol/counted.ts'
import { Failure, messageOf } from '../../protocol/errors.ts'
import { inFlightNotice } from '../../protocol/exporters/console.ts'
import { digest } from '../../protocol/hashes.ts'
import { send } from '../client-context.ts'
import { canAsk, confirm, type Output } from '../terminal.ts'
import { connectToOwnServer } from './connection.ts'
import { absentProjects, type From, openLaptop, projectsOn } from './laptop.ts'
import { deselect, findProject } from './select.ts'

export async function forget(name: string, options: From & { yes?: boolean }): Promise<Output> {
  const laptop = await openLaptop(options)
  const deleted = await absentProjects(laptop)
  const project = findProject(name, [...(await projectsOn(laptop)), ...deleted])
  const connection = laptop.connection ?? (await connectToOwnServer())
  if (!options.yes) {
    const consequence = `This removes the usage of ${project.name} from ${connection.server} for good`
    if (!canAsk()) throw new Failure('needs_confirmation', `${consequence}. To go ahead, add --yes.`)
    await confirm(`${consequence}, and stops sending it. Go ahead?`)
  }

  // First, so that a running collector stops. A deleted journal sends nothing, and has no other record to retry by.
  const isDeleted = deleted.includes(project)
  if (!isDeleted) await deselect(laptop, [project])
  const history = (await laptop.memory.cursor(project.folder))?.history ?? (await knownHistoryOf(project))
  const { rows, wasInFlight } = await new CollectorClient(send, connection)
    .forget({ folder: digest(project.folder), history })
    .catch((error) => {
      throw new Failure('not_forgotten', `${project.name} is no longer sent, but its rows stay. ${messageOf(error)}`)
    })
  if (isDeleted) await deselect(laptop, [project])
  return {
    text:
      `Removed ${counted(rows, 'row')} of ${project.name} from the server, and deselected it. ${inFlightNotice(wasInFlight)}\n` +
      'The journal on this laptop stays, and so do backups and anything already exported.',
    json: { name: project.name, rows, wasInFlight },
  }
}
