import type { IncomingMessage } from 'node:http'
import { promisify } from 'node:util'
import { brotliDecompress } from 'node:zlib'
import pLimit from 'p-limit'
import type { DeviceRow } from '../../db/team/devices.ts'
import { hasCode, Refusal } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { Connect, Connected, ConnectRequest, ConnectRequested } from '../../protocol/team/connect.ts'
import { protocolHeader, requireKnownProtocol } from '../../protocol/usage/agreement.ts'
import {
  DeviceStatus,
  Forget,
  Forgotten,
  StatusReply,
  Upload,
  Uploaded,
  uploadLimits,
} from '../../protocol/usage/uploads.ts'
import type { Context } from '../context.ts'
import { checkedJson, readBody } from '../http/body.ts'
import { readBytes } from '../http/body-bytes.ts'
import { callerOf } from '../http/callers.ts'
import { clientAddress } from '../http/networks.ts'
import { diskFull, jsonReply } from '../http/replies.ts'
import type { Route } from '../http/route.ts'
import { requestConnection } from '../team/connect-requests.ts'
import { noteDeviceCall, requireDevice } from '../team/device-access.ts'
import { connectDevice } from '../team/enrolment.ts'
import { forgetJournal } from './clear.ts'
import { ingest } from './ingest.ts'
import { takeStatus } from './journals.ts'
import { type CheckedUpload, checkUpload } from './upload-rows.ts'

const maxBodyBytes = 1024 * 1024
// Further uploads wait, still compressed. That bounds memory, and leaves most database connections to Plans.
const uploadsAtOnce = 3
// A collector has at most four under way.
const uploadsPerDevice = 8

const descriptions = {
  connect: { summary: 'Trade an invite for a device token', body: Connect, reply: Connected },
  'connect-requests': {
    summary: 'Ask for an invite that a signed-in person must confirm',
    body: ConnectRequest,
    reply: ConnectRequested,
  },
  uploads: { summary: 'Store a batch of journal lines, sent plain or as Brotli', body: Upload, reply: Uploaded },
  status: { summary: 'Report the state of the selected journals', body: DeviceStatus, reply: StatusReply },
  forget: { summary: "Clear a Project of the device's own person", body: Forget, reply: Forgotten },
}
type RouteName = keyof typeof descriptions

export function collectorRoutes(context: Context, localInvite: string, publicUrl: string): Route[] {
  const inTurn = pLimit(uploadsAtOnce)
  const inProgress = new Map<string, number>()
  const route = (name: RouteName, answer: (request: IncomingMessage) => Promise<object>): Route => ({
    ...descriptions[name],
    method: 'POST',
    path: `/api/collector/${name}`,
    status: 200,
    parameters: [
      { name: protocolHeader, in: 'header', required: false, description: "The collector's protocol; 1 if absent" },
    ],
    async handle({ env: { incoming } }) {
      // This check comes first, so that a collector of another protocol uses up no invite and stores nothing.
      requireKnownProtocol(incoming.headers[protocolHeader], publicUrl)
      return jsonReply(200, await answer(incoming))
    },
  })
  const deviceRoute = (
    name: RouteName,
    answer: (request: IncomingMessage, device: DeviceRow) => Promise<object>,
  ): Route => ({
    ...route(name, async (request) => answer(request, await requireDevice(context, request))),
    tokens: ['device'],
  })

  return [
    route('connect', async (request) => {
      const connected = await connectDevice(context, await readBody(request, Connect, maxBodyBytes), localInvite)
      await noteDeviceCall(context, connected.device.id, request)
      return connected
    }),
    route('connect-requests', async (request) => {
      const { deviceName } = await readBody(request, ConnectRequest, maxBodyBytes)
      const address = callerOf(clientAddress(request, context.policy().trustedProxies))
      return requestConnection(context, publicUrl, { deviceName, address })
    }),
    deviceRoute('uploads', async (request, device) => {
      const count = inProgress.get(device.id) ?? 0
      if (count >= uploadsPerDevice) throw new Refusal('rate_limited', `This device has ${count} uploads under way.`, 1)
      inProgress.set(device.id, count + 1)
      try {
        const sent = await readBytes(request, uploadLimits.bytes, 'Send fewer rows at a time.', 'upload')
        if (context.isDiskFull()) throw diskFull()
        const check = (json: Buffer): CheckedUpload => checkUpload(checkedJson(json, Upload), device.id)
        const uploaded = await inTurn(async () => ingest(context, device, await decompress(request, sent).then(check)))
        context.onIngested?.(uploaded.added)
        return uploaded
      } finally {
        inProgress.set(device.id, (inProgress.get(device.id) ?? 1) - 1)
      }
    }),
    deviceRoute('status', async (request, device) =>
      takeStatus(context, device, await readBody(request, DeviceStatus, maxBodyBytes)),
    ),
    deviceRoute('forget', async (request, device) =>
      forgetJournal(context, device, await readBody(request, Forget, maxBodyBytes)),
    ),
  ]
}

const tooLarge = (): Refusal =>
  new Refusal(
    'request_too_large',
    `An upload may hold ${formatBytes(uploadLimits.bytes)}, before and after decompression. Send fewer rows at a time.`,
  )

async function decompress({ headers }: IncomingMessage, sent: Buffer): Promise<Buffer> {
  if (!headers['content-encoding']) return sent
  const options = { maxOutputLength: uploadLimits.bytes, chunkSize: 1024 * 1024 }
  return promisify(brotliDecompress)(sent, options).catch((error) => {
    if (hasCode(error, 'ERR_BUFFER_TOO_LARGE')) throw tooLarge()
    throw new Refusal('bad_request', 'The upload cannot be decompressed. Send it plain, or with Content-Encoding: br.')
  })
}
