"""Bluetooth peripherals in Bumble, reached through a virtual adapter on a pty.

    peripheral.py PTY watch CAPTURE PORT...   one watch for each port, bridged to the app's core that listens there
    peripheral.py PTY omi FILE                a pendant that sends the notifications in a file, one in hex a line

A watch behaves as Android does: its attributes have the permissions that BleServer.java declares, and it has a new
private address after each connection. Its addresses are printed, and its notifications are appended to CAPTURE.
A line on stdin drops every link.
"""
import asyncio
import os
import pathlib
import re
import sys

from bumble import att
from bumble.controller import Controller
from bumble.core import UUID, AdvertisingData
from bumble.device import Device
from bumble.gatt import GATT_CLIENT_CHARACTERISTIC_CONFIGURATION_DESCRIPTOR as CCCD
from bumble.gatt import Characteristic, CharacteristicValue, Descriptor, Service
from bumble.hci import Address, HCI_LE_Set_Random_Address_Command
from bumble.host import Host
from bumble.link import LocalLink
from bumble.transport import open_transport
from bumble.transport.common import AsyncPipeSink

Properties = Characteristic.Properties
BLE_SERVER = pathlib.Path(__file__).parents[3] / 'devices/wear/app/src/org/talkspan/wear/BleServer.java'
tasks = set()


def start_task(coroutine):
    """asyncio keeps only weak references to tasks."""
    task = asyncio.ensure_future(coroutine)
    tasks.add(task)
    task.add_done_callback(tasks.discard)


def require_permission(constant_name, access, handler):
    """Wraps a read or write handler in Android's check. No link here is encrypted, so only plain access can pass."""
    declaration = re.search(rf'int {constant_name} =([^;]+);', BLE_SERVER.read_text())[1]
    permissions = re.findall(rf'PERMISSION_({access}\w*)', declaration)

    def check_and_handle(*arguments):
        if not permissions:
            raise att.ATT_Error(getattr(att.ErrorCode, f'{access}_NOT_PERMITTED'))
        if permissions != [access]:
            raise att.ATT_Error(att.ErrorCode.INSUFFICIENT_AUTHENTICATION)
        return handler(*arguments)

    return check_and_handle


async def advertise(device, service_uuid):
    data = AdvertisingData([(AdvertisingData.COMPLETE_LIST_OF_128_BIT_SERVICE_CLASS_UUIDS, bytes(UUID(service_uuid)))])
    await device.start_advertising(advertising_data=bytes(data), advertising_interval_min=100, advertising_interval_max=100)


async def start_watch(device, capture_path, port):
    format_uuid = '7a1c000{}-5ba0-4c0e-9d3f-0c5e7a1c5ba0'.format
    writers = {}
    identity_key = os.urandom(16)

    async def bridge(connection):
        reader, writer = await asyncio.open_connection('127.0.0.1', port)
        writers[connection] = writer
        connection.on('disconnection', lambda _: writers.pop(connection).close())
        counter = 0
        while (payload := await reader.read(min(connection.att_mtu - 3, 244) - 1)) and connection in writers:
            with open(capture_path, 'ab') as capture:
                capture.write(payload)
            await device.notify_subscriber(connection, from_watch, bytes([counter % 256]) + payload, force=True)
            counter += 1
        if connection in writers:
            await connection.disconnect()

    async def advertise_with_new_address():
        await device.stop_advertising()
        device.random_address = Address.generate_private_address(identity_key)
        # Bumble's virtual link routes data by the controller's address, and not by the advertising set's.
        await device.send_command(HCI_LE_Set_Random_Address_Command(random_address=device.random_address))
        await advertise(device, format_uuid(0))
        print(device.random_address, flush=True)

    cccd = CharacteristicValue(
        read=require_permission('CCCD_PERMISSIONS', 'READ', lambda connection: bytes([connection in writers, 0])),
        write=require_permission(
            'CCCD_PERMISSIONS', 'WRITE', lambda connection, value: value[0] & 1 and start_task(bridge(connection))
        ),
    )
    requests = CharacteristicValue(
        write=require_permission('TO_WATCH_PERMISSIONS', 'WRITE', lambda connection, value: writers[connection].write(value))
    )
    checked_by_handler = Characteristic.READABLE | Characteristic.WRITEABLE
    from_watch = Characteristic(format_uuid(1), Properties.NOTIFY, 0, b'', [Descriptor(CCCD, checked_by_handler, cccd)])
    to_watch = Characteristic(format_uuid(2), Properties.WRITE, checked_by_handler, requests)
    device.add_service(Service(format_uuid(0), [from_watch, to_watch]))
    device.on('connection', lambda link: link.on('disconnection', lambda _: start_task(advertise_with_new_address())))
    await device.power_on()
    await advertise_with_new_address()


async def start_pendant(device, notifications_path):
    format_uuid = '19b1000{}-e8f2-537e-4f6c-d104768a1214'.format
    audio = Characteristic(format_uuid(1), Properties.NOTIFY, Characteristic.READABLE, b'')
    codec = Characteristic(format_uuid(2), Properties.READ, Characteristic.READABLE, bytes([21]))

    async def send_notifications(connection):
        with open(notifications_path) as lines:
            for line in lines:
                await asyncio.sleep(0.015)
                await device.notify_subscriber(connection, audio, bytes.fromhex(line))

    audio.on('subscription', lambda connection, is_on, _: is_on and start_task(send_notifications(connection)))
    device.add_service(Service(format_uuid(0), [audio, codec]))
    await device.power_on()
    await advertise(device, format_uuid(0))


async def main(pty_path, kind, file_path, *ports):
    link = LocalLink()
    transport = await open_transport('pty:' + pty_path)
    adapter = Controller('adapter', transport.source, transport.sink, link, public_address='F0:00:00:00:00:01')
    adapter.random_address = adapter.public_address

    devices = []
    for index, port in enumerate(ports or [None]):
        radio = Controller(f'radio{index}', link=link, public_address=f'F0:00:00:00:01:{index:02}')
        devices.append(Device(address=Address('F0:F1:F2:F3:F4:F5'), host=Host(radio, AsyncPipeSink(radio))))
        await (start_watch(devices[-1], file_path, int(port)) if kind == 'watch' else start_pendant(devices[-1], file_path))
    print('ready', flush=True)
    while await asyncio.to_thread(sys.stdin.readline):
        for connection in [connection for device in devices for connection in device.connections.values()]:
            await connection.disconnect()


asyncio.run(main(*sys.argv[1:]))
