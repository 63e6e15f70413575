<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-framelight-capture">
    <comment>Framelight capture</comment>
    <icon name="framelight"/>
    <glob pattern="*.flcap"/>
    <magic priority="50">
      <match type="string" offset="0" value="\x89FLCAP\r\n"/>
    </magic>
  </mime-type>
</mime-info>
