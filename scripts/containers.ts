// `npm run containers [check…]`: builds the image and runs what docs/deploy.md and docs/upgrade.md describe, with Podman.
import { Argument, Command, Option } from 'commander'
import { cleanUp } from '../bench/support/cleanup.ts'
import { checkCompose } from './containers/compose.ts'
import { buildImage, type Options } from './containers/images.ts'
import { checkMoveIn } from './containers/move-in.ts'
import { checkQuadlet } from './containers/quadlet.ts'
import { checkRefusals } from './containers/refusals.ts'
import { checkSingle } from './containers/single.ts'
import { checkUpgrade, checkWayBack } from './containers/upgrade.ts'

const checks: Record<string, (image: string, options: Options) => Promise<void>> = {
  single: checkSingle,
  refusals: checkRefusals,
  quadlet: checkQuadlet,
  compose: checkCompose,
  upgrade: checkUpgrade,
  'way-back': checkWayBack,
  'move-in': checkMoveIn,
}

const option = (flags: string, description: string, variable: string): Option =>
  new Option(flags, description).env(variable)

const program = new Command('npm run containers --')
  .addArgument(new Argument('[check...]', 'all, unless some are named').choices(Object.keys(checks)))
  .option('--image <name>', 'test this image, and build none')
  .option('--old-image <name>', 'the image to upgrade from')
  .addOption(new Option('--old-ref <ref>', 'a git ref to build that image from').conflicts('oldImage'))
  .addOption(option('--base <image>', 'the base: Debian 13 with Node', 'BASE_IMAGE'))
  .addOption(option('--postgres <image>', "compose's PostgreSQL", 'POSTGRES_IMAGE'))
  .addOption(option('--npmrc <file>', 'npm settings for the build, as a secret', 'BUILD_NPMRC'))
  .addOption(option('--ca <file>', "a registry's certificate authority, as a secret", 'BUILD_CA'))
  .addOption(option('--build-network <name>', "the build's network, such as host", 'BUILD_NETWORK'))
  .addOption(option('--compose <program>', 'the compose program', 'COMPOSE').default('podman-compose'))
  .addOption(option('--quadlet <file>', "Quadlet's generator", 'QUADLET').default('/usr/libexec/podman/quadlet'))
  .parse()
const options = program.opts<Options>()
process.once('SIGINT', () => cleanUp().finally(() => process.exit(130)))

const image = options.image ?? (await buildImage('.', 'localhost/planhouse-check', options))
for (const [name, check] of Object.entries(checks)) {
  if (program.args.length > 0 && !program.args.includes(name)) continue
  console.log(`\n${name}`)
  try {
    await check(image, options)
  } catch (error) {
    console.error('  FAILED', error)
    process.exitCode = 1
  } finally {
    await cleanUp()
  }
}
