// Opens the ports, which must throw in a worker thread instead of loading the addon.
import { openPorts } from 'millrace/spi'

await openPorts({ bootstrapServers: '127.0.0.1:1' })
