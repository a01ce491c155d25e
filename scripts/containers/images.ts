import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { atEnd, tempFolder } from '../../bench/support/cleanup.ts'
import { podman, run, uniqueName } from './podman.ts'

export interface Options {
  image?: string
  oldImage?: string
  oldRef?: string
  base?: string
  postgres?: string
  npmrc?: string
  ca?: string
  buildNetwork?: string
  compose: string
  quadlet: string
}

/** The image stays, so that the next build finds its layers. */
export async function buildImage(folder: string, name: string, options: Options): Promise<string> {
  console.log(`Building ${name}…`)
  const flags = [
    options.base && `--build-arg=BASE=${options.base}`,
    options.npmrc && `--secret=id=npmrc,src=${options.npmrc}`,
    options.ca && `--secret=id=ca,src=${options.ca}`,
    options.buildNetwork && `--network=${options.buildNetwork}`,
  ]
  // The OCI format has no health check.
  await podman('build', '--format=docker', ...flags.flatMap((flag) => flag || []), '--tag', name, folder)
  return name
}

export async function buildRef(ref: string, options: Options): Promise<string> {
  const folder = tempFolder()
  await run('tar', ['-x', '-C', folder], { input: await run('git', ['archive', '--end-of-options', ref]) })
  return buildImage(folder, 'localhost/planhouse-check-old', options)
}

export async function describeSize(image: string): Promise<string> {
  const megabytes = (bytes: number): string => `${Math.round(bytes / 1e6)} MB`
  const layers: { size: number }[] = JSON.parse(await podman('history', '--format=json', image))
  const [app = 0, postgres = 0] = layers.flatMap(({ size }) => size || [])
  const total = Number(await podman('image', 'inspect', '--format={{.Size}}', image))
  return `${megabytes(total)}: Planhouse ${megabytes(app)}, PostgreSQL ${megabytes(postgres)}, and the base`
}

export const migrationList = '/app/dist/migrations/meta/_journal.json'

/** A made-up next version, so that there is always a migration to undo. */
export async function withAnotherMigration(image: string): Promise<string> {
  const name = `localhost/${uniqueName('next')}`
  const addEntry = `const journal = require('${migrationList}'); const last = journal.entries.at(-1);
    journal.entries.push({ ...last, when: last.when + 1, tag: 'next' });
    fs.writeFileSync('${migrationList}', JSON.stringify(journal));
    fs.writeFileSync('/app/dist/migrations/next.sql', 'alter table spaces add column made_up text')`
  const folder = tempFolder()
  const steps = [`FROM ${image}`, 'USER 0', `RUN ${JSON.stringify(['node', '-e', addEntry])}`, 'USER 10001:10001']
  writeFileSync(join(folder, 'Containerfile'), steps.join('\n'))
  await podman('build', '--format=docker', '--layers=false', '--network=none', '--tag', name, folder)
  atEnd(() => podman('rmi', '--force', '--no-prune', name))
  return name
}
