<?xml version="1.0" encoding="UTF-8"?>
<!-- The default Fast DDS profile: shared memory on this machine, UDP to the others on its network. -->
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
</profiles>
