import { CollectorClient } from '../../collector/client.ts'
import { collectedOf, listProjects } from '../../collector/source.ts'
import { counted } from '../../protocol/counted.ts'
import { Failure, messageOf } from '../../protocol/errors.ts'
import { inFlightNotice } from '../../protocol/exporters/console.ts'
import { digest } from '../../protocol/hashes.ts'
import { send } from '../client-context.ts'
import { canAsk, confirm, type Output } from '../terminal.ts'
import { findProject } from './find-project.ts'
import { type From, openLaptop, requireConnection } from './laptop.ts'
import { labelOf } from './wording.ts'

export async function forget(name: string, options: From & { yes?: boolean }): Promise<Output> {
  const laptop = await openLaptop(options)
  const project = findProject(
    name,
    await listProjects(options.source ? laptop.sources : await collectedOf(laptop.sources)),
  )
  const connection = await requireConnection(laptop)
  if (!options.yes) {
    const consequence = `This removes your usage of ${labelOf(project, [])} from ${connection.server} for good`
    if (!canAsk()) throw new Failure('needs_confirmation', `${consequence}. To go ahead, add --yes.`)
    await confirm(`${consequence}, and stops sending it. Go ahead?`)
  }

  // Deselecting comes first, so that a running collector stops. But an absent journal is listed only while it is
  // selected, so it stays selected until the server has answered, and a failed command can be run again.
  const { source, folder, isAbsent } = project
  if (!isAbsent) await source.consent.select([], [project])
  const history = await project.history()
  const { rows, wasInFlight } = await new CollectorClient(send, connection)
    .forget({ folder: digest(folder), history })
    .catch((error) => {
      throw new Failure('not_forgotten', `${project.name} is no longer sent, but its rows stay. ${messageOf(error)}`)
    })
  if (isAbsent) await source.consent.select([], [project])
  return {
    text:
      `Removed ${counted(rows, 'row')} of ${project.name} from the server, and deselected it. ${inFlightNotice(wasInFlight)}\n` +
      'The files on this laptop stay, and so do backups and anything already exported.',
    json: { name: project.name, rows, wasInFlight },
  }
}
