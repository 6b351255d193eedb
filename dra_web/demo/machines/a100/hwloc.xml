<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
<object type="Machine" os_index="0" cpuset="0x0000ffff,0xffffffff" nodeset="0x00000003">
 <object type="Package" os_index="0" cpuset="0x0000000f,0xff000fff" nodeset="0x00000001">
  <object type="NUMANode" os_index="0" cpuset="0x0000000f,0xff000fff" nodeset="0x00000001" local_memory="182536110080"/>
  <object type="L3Cache" os_index="0" cpuset="0x0000000f,0xff000fff" depth="3" cache_size="37748736">
   <object type="Core" os_index="0" cpuset="0x01000001"><object type="PU" os_index="0" cpuset="0x00000001"/><object type="PU" os_index="24" cpuset="0x01000000"/></object>
   <object type="Core" os_index="1" cpuset="0x02000002"><object type="PU" os_index="1" cpuset="0x00000002"/><object type="PU" os_index="25" cpuset="0x02000000"/></object>
   <object type="Core" os_index="2" cpuset="0x04000004"><object type="PU" os_index="2" cpuset="0x00000004"/><object type="PU" os_index="26" cpuset="0x04000000"/></object>
   <object type="Core" os_index="3" cpuset="0x08000008"><object type="PU" os_index="3" cpuset="0x00000008"/><object type="PU" os_index="27" cpuset="0x08000000"/></object>
   <object type="Core" os_index="4" cpuset="0x10000010"><object type="PU" os_index="4" cpuset="0x00000010"/><object type="PU" os_index="28" cpuset="0x10000000"/></object>
   <object type="Core" os_index="5" cpuset="0x20000020"><object type="PU" os_index="5" cpuset="0x00000020"/><object type="PU" os_index="29" cpuset="0x20000000"/></object>
   <object type="Core" os_index="6" cpuset="0x40000040"><object type="PU" os_index="6" cpuset="0x00000040"/><object type="PU" os_index="30" cpuset="0x40000000"/></object>
   <object type="Core" os_index="7" cpuset="0x80000080"><object type="PU" os_index="7" cpuset="0x00000080"/><object type="PU" os_index="31" cpuset="0x80000000"/></object>
   <object type="Core" os_index="8" cpuset="0x00000001,0x00000100"><object type="PU" os_index="8" cpuset="0x00000100"/><object type="PU" os_index="32" cpuset="0x00000001,0x00000000"/></object>
   <object type="Core" os_index="9" cpuset="0x00000002,0x00000200"><object type="PU" os_index="9" cpuset="0x00000200"/><object type="PU" os_index="33" cpuset="0x00000002,0x00000000"/></object>
   <object type="Core" os_index="10" cpuset="0x00000004,0x00000400"><object type="PU" os_index="10" cpuset="0x00000400"/><object type="PU" os_index="34" cpuset="0x00000004,0x00000000"/></object>
   <object type="Core" os_index="11" cpuset="0x00000008,0x00000800"><object type="PU" os_index="11" cpuset="0x00000800"/><object type="PU" os_index="35" cpuset="0x00000008,0x00000000"/></object>
  </object>
  <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[10-1f]">
   <object type="PCIDev" pci_busid="0000:14:00.0" pci_type="0302 [10de:20b0] [0000:0000] a1"><info name="PCIDevice" value="A100 SXM4 40GB"/><object type="OSDev" name="nvml0" osdev_type="1"/></object>
   <object type="PCIDev" pci_busid="0000:18:00.0" pci_type="0200 [15b3:101d] [0000:0000] a1"><info name="PCIDevice" value="ConnectX-6 Dx"/><object type="OSDev" name="eth0" osdev_type="2"/></object>
  </object>
 </object>
 <object type="Package" os_index="1" cpuset="0x0000fff0,0x00fff000" nodeset="0x00000002">
  <object type="NUMANode" os_index="1" cpuset="0x0000fff0,0x00fff000" nodeset="0x00000002" local_memory="182536110080"/>
  <object type="L3Cache" os_index="1" cpuset="0x0000fff0,0x00fff000" depth="3" cache_size="37748736">
   <object type="Core" os_index="0" cpuset="0x00000010,0x00001000"><object type="PU" os_index="12" cpuset="0x00001000"/><object type="PU" os_index="36" cpuset="0x00000010,0x00000000"/></object>
   <object type="Core" os_index="1" cpuset="0x00000020,0x00002000"><object type="PU" os_index="13" cpuset="0x00002000"/><object type="PU" os_index="37" cpuset="0x00000020,0x00000000"/></object>
   <object type="Core" os_index="2" cpuset="0x00000040,0x00004000"><object type="PU" os_index="14" cpuset="0x00004000"/><object type="PU" os_index="38" cpuset="0x00000040,0x00000000"/></object>
   <object type="Core" os_index="3" cpuset="0x00000080,0x00008000"><object type="PU" os_index="15" cpuset="0x00008000"/><object type="PU" os_index="39" cpuset="0x00000080,0x00000000"/></object>
   <object type="Core" os_index="4" cpuset="0x00000100,0x00010000"><object type="PU" os_index="16" cpuset="0x00010000"/><object type="PU" os_index="40" cpuset="0x00000100,0x00000000"/></object>
   <object type="Core" os_index="5" cpuset="0x00000200,0x00020000"><object type="PU" os_index="17" cpuset="0x00020000"/><object type="PU" os_index="41" cpuset="0x00000200,0x00000000"/></object>
   <object type="Core" os_index="6" cpuset="0x00000400,0x00040000"><object type="PU" os_index="18" cpuset="0x00040000"/><object type="PU" os_index="42" cpuset="0x00000400,0x00000000"/></object>
   <object type="Core" os_index="7" cpuset="0x00000800,0x00080000"><object type="PU" os_index="19" cpuset="0x00080000"/><object type="PU" os_index="43" cpuset="0x00000800,0x00000000"/></object>
   <object type="Core" os_index="8" cpuset="0x00001000,0x00100000"><object type="PU" os_index="20" cpuset="0x00100000"/><object type="PU" os_index="44" cpuset="0x00001000,0x00000000"/></object>
   <object type="Core" os_index="9" cpuset="0x00002000,0x00200000"><object type="PU" os_index="21" cpuset="0x00200000"/><object type="PU" os_index="45" cpuset="0x00002000,0x00000000"/></object>
   <object type="Core" os_index="10" cpuset="0x00004000,0x00400000"><object type="PU" os_index="22" cpuset="0x00400000"/><object type="PU" os_index="46" cpuset="0x00004000,0x00000000"/></object>
   <object type="Core" os_index="11" cpuset="0x00008000,0x00800000"><object type="PU" os_index="23" cpuset="0x00800000"/><object type="PU" os_index="47" cpuset="0x00008000,0x00000000"/></object>
  </object>
  <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[90-9f]">
   <object type="PCIDev" pci_busid="0000:94:00.0" pci_type="0302 [10de:20b0] [0000:0000] a1"><info name="PCIDevice" value="A100 SXM4 40GB"/><object type="OSDev" name="nvml1" osdev_type="1"/></object>
  </object>
 </object>
</object>
<distances2 type="NUMANode" nbobjs="2" kind="5" name="NUMALatency" indexing="os">
 <indexes length="4">0 1 </indexes>
 <u64values length="12">10 21 21 10 </u64values>
</distances2>
</topology>
