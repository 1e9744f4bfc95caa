<?xml version="1.0" encoding="UTF-8"?>
<!-- CROWD_NODES_DDS=radio, as Fast DDS 2 (Humble, Jazzy) spells it. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <!-- The default segment of 512 kB cannot hold one image, and a best-effort one is then never complete. -->
    <transport_descriptor>
      <transport_id>shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>67108864</segment_size>
      <port_queue_capacity>2048</port_queue_capacity>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
      <!-- A datagram fits one packet. Split by IP, 64 kB would be lost whole with any of its 45 parts. -->
      <maxMessageSize>1400</maxMessageSize>
      <maxInitialPeersRange>32</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="crowd_nodes" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>shared_memory</transport_id>
        <transport_id>udp</transport_id>
      </userTransports>
    </rtps>
  </participant>
  <!-- Lost fragments are asked for, and sent again, within tens of milliseconds instead of three seconds. -->
  <data_writer profile_name="radio_writer" is_default_profile="true">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <times>
      <heartbeatPeriod><sec>0</sec><nanosec>20000000</nanosec></heartbeatPeriod>
    </times>
  </data_writer>
</profiles>
