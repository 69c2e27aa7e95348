<?xml version="1.0" encoding="utf-8"?>
<manifest xmlns:android="http://schemas.android.com/apk/res/android"
    package="org.talkspan.wear" android:versionCode="2" android:versionName="0.3.0">

  <uses-sdk android:minSdkVersion="26" android:targetSdkVersion="34" />
  <uses-feature android:name="android.hardware.type.watch" />
  <uses-feature android:name="android.hardware.microphone" />

  <!-- There is no INTERNET permission: events and streamed audio leave only by adb or Bluetooth. -->
  <uses-permission android:name="android.permission.RECORD_AUDIO" />
  <uses-permission android:name="android.permission.FOREGROUND_SERVICE" />
  <uses-permission android:name="android.permission.FOREGROUND_SERVICE_MICROPHONE" />
  <uses-permission android:name="android.permission.FOREGROUND_SERVICE_LOCATION" />
  <uses-permission android:name="android.permission.POST_NOTIFICATIONS" />
  <uses-permission android:name="android.permission.WAKE_LOCK" />
  <uses-permission android:name="android.permission.ACTIVITY_RECOGNITION" />
  <!-- Samsung's off-body sensor needs this. -->
  <uses-permission android:name="android.permission.BODY_SENSORS" />
  <uses-permission android:name="android.permission.ACCESS_WIFI_STATE" />
  <!-- To scan for networks, and to keep Wi-Fi on. -->
  <uses-permission android:name="android.permission.CHANGE_WIFI_STATE" />
  <uses-permission android:name="android.permission.CHANGE_NETWORK_STATE" />
  <!-- Android gives a Wi-Fi network's name only to apps that may know the location. -->
  <uses-permission android:name="android.permission.ACCESS_FINE_LOCATION" />
  <uses-permission android:name="android.permission.ACCESS_COARSE_LOCATION" />
  <uses-permission android:name="android.permission.BLUETOOTH" android:maxSdkVersion="30" />
  <uses-permission android:name="android.permission.BLUETOOTH_ADMIN" android:maxSdkVersion="30" />
  <uses-permission android:name="android.permission.BLUETOOTH_ADVERTISE" />
  <uses-permission android:name="android.permission.BLUETOOTH_CONNECT" />

  <!-- Another app receives the events only if the wearer grants it this. -->
  <permission android:name="org.talkspan.wear.permission.RECEIVE_EVENTS" android:protectionLevel="dangerous"
      android:permissionGroup="org.talkspan.wear.permission-group.EVENTS"
      android:label="@string/receive_events_label" android:description="@string/receive_events_description" />
  <permission-group android:name="org.talkspan.wear.permission-group.EVENTS" android:icon="@drawable/icon"
      android:label="@string/receive_events_label" android:description="@string/receive_events_description" />

  <!-- Bare is packaged as a native library, because Android executes only files that it has extracted from the APK. -->
  <application android:label="talkspan" android:icon="@drawable/icon" android:allowBackup="false"
      android:extractNativeLibs="true"
      android:theme="@android:style/Theme.DeviceDefault.NoActionBar">
    <meta-data android:name="com.google.android.wearable.standalone" android:value="true" />
    <activity android:name=".MainActivity" android:exported="true">
      <intent-filter>
        <action android:name="android.intent.action.MAIN" />
        <category android:name="android.intent.category.LAUNCHER" />
      </intent-filter>
    </activity>
    <service android:name=".ListenService" android:exported="false"
        android:foregroundServiceType="microphone|location" />
  </application>
</manifest>
