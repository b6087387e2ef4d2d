"""A sensor: a program in its own process that reports events, and may also speak our replies."""

from yizhan.channels.context import ChannelType
from yizhan.channels.sensor.channel import Sensor
from yizhan.channels.sensor.settings import SensorSettings

CHANNEL = ChannelType(SensorSettings, Sensor)
