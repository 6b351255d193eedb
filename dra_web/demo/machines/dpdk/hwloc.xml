<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
<object type="Machine" os_index="0" cpuset="0xffffffff,0xffffffff" nodeset="0x00000003">
 <object type="Package" os_index="0" cpuset="0x0000ffff,0x0000ffff" nodeset="0x00000001">
  <object type="NUMANode" os_index="0" cpuset="0x0000ffff,0x0000ffff" nodeset="0x00000001" local_memory="137438953472"/>
  <object type="L3Cache" os_index="0" cpuset="0x0000000f,0x0000000f" depth="3" cache_size="33554432">
   <object type="Core" os_index="0" cpuset="0x00000001,0x00000001"><object type="PU" os_index="0" cpuset="0x00000001"/><object type="PU" os_index="32" cpuset="0x00000001,0x00000000"/></object>
   <object type="Core" os_index="1" cpuset="0x00000002,0x00000002"><object type="PU" os_index="1" cpuset="0x00000002"/><object type="PU" os_index="33" cpuset="0x00000002,0x00000000"/></object>
   <object type="Core" os_index="2" cpuset="0x00000004,0x00000004"><object type="PU" os_index="2" cpuset="0x00000004"/><object type="PU" os_index="34" cpuset="0x00000004,0x00000000"/></object>
   <object type="Core" os_index="3" cpuset="0x00000008,0x00000008"><object type="PU" os_index="3" cpuset="0x00000008"/><object type="PU" os_index="35" cpuset="0x00000008,0x00000000"/></object>
  </object>
  <object type="L3Cache" os_index="1" cpuset="0x000000f0,0x000000f0" depth="3" cache_size="33554432">
   <object type="Core" os_index="4" cpuset="0x00000010,0x00000010"><object type="PU" os_index="4" cpuset="0x00000010"/><object type="PU" os_index="36" cpuset="0x00000010,0x00000000"/></object>
   <object type="Core" os_index="5" cpuset="0x00000020,0x00000020"><object type="PU" os_index="5" cpuset="0x00000020"/><object type="PU" os_index="37" cpuset="0x00000020,0x00000000"/></object>
   <object type="Core" os_index="6" cpuset="0x00000040,0x00000040"><object type="PU" os_index="6" cpuset="0x00000040"/><object type="PU" os_index="38" cpuset="0x00000040,0x00000000"/></object>
   <object type="Core" os_index="7" cpuset="0x00000080,0x00000080"><object type="PU" os_index="7" cpuset="0x00000080"/><object type="PU" os_index="39" cpuset="0x00000080,0x00000000"/></object>
  </object>
  <object type="L3Cache" os_index="2" cpuset="0x00000f00,0x00000f00" depth="3" cache_size="33554432">
   <object type="Core" os_index="8" cpuset="0x00000100,0x00000100"><object type="PU" os_index="8" cpuset="0x00000100"/><object type="PU" os_index="40" cpuset="0x00000100,0x00000000"/></object>
   <object type="Core" os_index="9" cpuset="0x00000200,0x00000200"><object type="PU" os_index="9" cpuset="0x00000200"/><object type="PU" os_index="41" cpuset="0x00000200,0x00000000"/></object>
   <object type="Core" os_index="10" cpuset="0x00000400,0x00000400"><object type="PU" os_index="10" cpuset="0x00000400"/><object type="PU" os_index="42" cpuset="0x00000400,0x00000000"/></object>
   <object type="Core" os_index="11" cpuset="0x00000800,0x00000800"><object type="PU" os_index="11" cpuset="0x00000800"/><object type="PU" os_index="43" cpuset="0x00000800,0x00000000"/></object>
  </object>
  <object type="L3Cache" os_index="3" cpuset="0x0000f000,0x0000f000" depth="3" cache_size="33554432">
   <object type="Core" os_index="12" cpuset="0x00001000,0x00001000"><object type="PU" os_index="12" cpuset="0x00001000"/><object type="PU" os_index="44" cpuset="0x00001000,0x00000000"/></object>
   <object type="Core" os_index="13" cpuset="0x00002000,0x00002000"><object type="PU" os_index="13" cpuset="0x00002000"/><object type="PU" os_index="45" cpuset="0x00002000,0x00000000"/></object>
   <object type="Core" os_index="14" cpuset="0x00004000,0x00004000"><object type="PU" os_index="14" cpuset="0x00004000"/><object type="PU" os_index="46" cpuset="0x00004000,0x00000000"/></object>
   <object type="Core" os_index="15" cpuset="0x00008000,0x00008000"><object type="PU" os_index="15" cpuset="0x00008000"/><object type="PU" os_index="47" cpuset="0x00008000,0x00000000"/></object>
  </object>
  <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[20-2f]">
   <object type="PCIDev" pci_busid="0000:21:00.0" pci_type="0200 [8086:1592] [0000:0000] a1"><info name="PCIDevice" value="E810-C"/><object type="OSDev" name="ens1f0" osdev_type="2"/></object>
  </object>
 </object>
 <object type="Package" os_index="1" cpuset="0xffff0000,0xffff0000" nodeset="0x00000002">
  <object type="NUMANode" os_index="1" cpuset="0xffff0000,0xffff0000" nodeset="0x00000002" local_memory="137438953472"/>
  <object type="L3Cache" os_index="4" cpuset="0x000f0000,0x000f0000" depth="3" cache_size="33554432">
   <object type="Core" os_index="0" cpuset="0x00010000,0x00010000"><object type="PU" os_index="16" cpuset="0x00010000"/><object type="PU" os_index="48" cpuset="0x00010000,0x00000000"/></object>
   <object type="Core" os_index="1" cpuset="0x00020000,0x00020000"><object type="PU" os_index="17" cpuset="0x00020000"/><object type="PU" os_index="49" cpuset="0x00020000,0x00000000"/></object>
   <object type="Core" os_index="2" cpuset="0x00040000,0x00040000"><object type="PU" os_index="18" cpuset="0x00040000"/><object type="PU" os_index="50" cpuset="0x00040000,0x00000000"/></object>
   <object type="Core" os_index="3" cpuset="0x00080000,0x00080000"><object type="PU" os_index="19" cpuset="0x00080000"/><object type="PU" os_index="51" cpuset="0x00080000,0x00000000"/></object>
  </object>
  <object type="L3Cache" os_index="5" cpuset="0x00f00000,0x00f00000" depth="3" cache_size="33554432">
   <object type="Core" os_index="4" cpuset="0x00100000,0x00100000"><object type="PU" os_index="20" cpuset="0x00100000"/><object type="PU" os_index="52" cpuset="0x00100000,0x00000000"/></object>
   <object type="Core" os_index="5" cpuset="0x00200000,0x00200000"><object type="PU" os_index="21" cpuset="0x00200000"/><object type="PU" os_index="53" cpuset="0x00200000,0x00000000"/></object>
   <object type="Core" os_index="6" cpuset="0x00400000,0x00400000"><object type="PU" os_index="22" cpuset="0x00400000"/><object type="PU" os_index="54" cpuset="0x00400000,0x00000000"/></object>
   <object type="Core" os_index="7" cpuset="0x00800000,0x00800000"><object type="PU" os_index="23" cpuset="0x00800000"/><object type="PU" os_index="55" cpuset="0x00800000,0x00000000"/></object>
  </object>
  <object type="L3Cache" os_index="6" cpuset="0x0f000000,0x0f000000" depth="3" cache_size="33554432">
   <object type="Core" os_index="8" cpuset="0x01000000,0x01000000"><object type="PU" os_index="24" cpuset="0x01000000"/><object type="PU" os_index="56" cpuset="0x01000000,0x00000000"/></object>
   <object type="Core" os_index="9" cpuset="0x02000000,0x02000000"><object type="PU" os_index="25" cpuset="0x02000000"/><object type="PU" os_index="57" cpuset="0x02000000,0x00000000"/></object>
   <object type="Core" os_index="10" cpuset="0x04000000,0x04000000"><object type="PU" os_index="26" cpuset="0x04000000"/><object type="PU" os_index="58" cpuset="0x04000000,0x00000000"/></object>
   <object type="Core" os_index="11" cpuset="0x08000000,0x08000000"><object type="PU" os_index="27" cpuset="0x08000000"/><object type="PU" os_index="59" cpuset="0x08000000,0x00000000"/></object>
  </object>
  <object type="L3Cache" os_index="7" cpuset="0xf0000000,0xf0000000" depth="3" cache_size="33554432">
   <object type="Core" os_index="12" cpuset="0x10000000,0x10000000"><object type="PU" os_index="28" cpuset="0x10000000"/><object type="PU" os_index="60" cpuset="0x10000000,0x00000000"/></object>
   <object type="Core" os_index="13" cpuset="0x20000000,0x20000000"><object type="PU" os_index="29" cpuset="0x20000000"/><object type="PU" os_index="61" cpuset="0x20000000,0x00000000"/></object>
   <object type="Core" os_index="14" cpuset="0x40000000,0x40000000"><object type="PU" os_index="30" cpuset="0x40000000"/><object type="PU" os_index="62" cpuset="0x40000000,0x00000000"/></object>
   <object type="Core" os_index="15" cpuset="0x80000000,0x80000000"><object type="PU" os_index="31" cpuset="0x80000000"/><object type="PU" os_index="63" cpuset="0x80000000,0x00000000"/></object>
  </object>
  <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[a0-af]">
   <object type="PCIDev" pci_busid="0000:a1:00.0" pci_type="0200 [8086:1592] [0000:0000] a1"><info name="PCIDevice" value="E810-C"/><object type="OSDev" name="ens2f0" osdev_type="2"/></object>
  </object>
 </object>
</object>
<distances2 type="NUMANode" nbobjs="2" kind="5" name="NUMALatency" indexing="os">
 <indexes length="4">0 1 </indexes>
 <u64values length="12">10 21 21 10 </u64values>
</distances2>
</topology>
